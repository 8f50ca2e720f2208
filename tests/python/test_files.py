"""Meshes, scenes and results, and the package as it is installed."""

import ast
import dataclasses
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from blocks import ROOT, block, falling
from numpy.testing import assert_allclose, assert_array_equal

import tetfem

PACKAGE = Path(tetfem.__file__).parent
FEM_SOLVE = Path(sys.executable).parent / "fem_solve"


def test_a_mesh_and_its_arrays_survive_a_file(tmp_path):
    plain = block()
    labels = np.arange(len(plain.tets), dtype=np.uint8)
    mesh = dataclasses.replace(plain, point_data={"größe": plain.nodes[:, :2]}, cell_data={"label": labels})
    simulation = falling()
    simulation.advance(0.1)
    tetfem.write_result(tmp_path / "out.vtu", mesh, simulation.result())
    read = tetfem.read_mesh(str(tmp_path / "out.vtu"))
    assert_array_equal(read.nodes, mesh.nodes)
    assert_array_equal(read.tets, mesh.tets)
    assert_array_equal(read.point_data["größe"], plain.nodes[:, :2])
    assert_array_equal(read.cell_data["label"], labels.astype(np.int64), strict=True)
    assert_allclose(read.point_data["displacement"][:, 2], -0.05, rtol=1e-5)
    assert_allclose(read.point_data["velocity"][:, 2], -1, rtol=1e-5)
    assert_allclose(read.cell_data["volume_ratio"], 1, rtol=1e-5)
    assert read.sources == (tmp_path / "out.vtu",)


def test_files_that_cannot_be_written_raise(tmp_path):
    with pytest.raises(tetfem.InputError, match=r"must end in \.vtu"):
        tetfem.check_result_path(tmp_path / "out.txt")
    with pytest.raises(tetfem.InputError, match="2 displacements for 64 nodes"):
        tetfem.write_result(tmp_path / "out.vtu", block(), tetfem.Result(np.zeros((2, 3))))
    with pytest.raises(tetfem.SystemFailure, match="absent"):
        tetfem.write_checkpoint(tmp_path / "absent/out.checkpoint", falling().save_state())


def test_midside_nodes_follow_their_edges():
    mesh = tetfem.read_mesh(ROOT / "tests/meshes/written/gmsh_41_quadratic_parametric.msh")
    assert sum(len(region.members) for region in mesh.regions) == len(mesh.tets)
    simulation = tetfem.Simulation(tetfem.Model(mesh, tetfem.Setup()), device="cpu", precision="double")
    simulation.set_state(0.01 * mesh.nodes)
    assert_array_equal(simulation.displacements()[mesh.midside_nodes[:, 0]], 0)
    assert_allclose(simulation.result().displacements, 0.01 * mesh.nodes, atol=1e-12)


def test_a_surface_is_read():
    assert tetfem.read_surface(ROOT / "tests/meshes/tools/cube.stl").triangles.shape == (12, 3)


def test_meshes_and_surfaces_are_scaled_as_in_a_scene():
    path = ROOT / "data/beam.vtk"
    assert tetfem.read_mesh(path, scale=0.001) == tetfem.read_scene(path, scale=0.001).mesh != tetfem.read_mesh(path)
    assert_array_equal(tetfem.read_surface(path, scale=0.001).vertices, 0.001 * tetfem.read_surface(path).vertices)


def test_a_scene_gives_what_the_command_does(tmp_path):
    scene = tetfem.read_scene(ROOT / "data/organ.toml", young=5000, steps=20)
    assert [support.name for support in scene.setup.supports] == ["bed", "finger"]
    assert scene.setup.supports[1].displacement == (None, None, -0.015)
    simulation = tetfem.Simulation(tetfem.build_model(scene), device="cpu")
    for sample in range(1, 21):  # the command stops at each to record the probe, and checks the time step there
        simulation.run_to(sample / 20)
    flags = ["--young", "5000", "--steps", "20", "--device", "cpu", "--output", "out.csv"]
    subprocess.run([FEM_SOLVE, scene.path, *flags], cwd=tmp_path, check=True)
    written = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[:, 1:]
    assert np.abs(written).max() > 0.01
    assert_array_equal(simulation.displacements(), written)


def test_a_mesh_left_in_millimetres_gets_a_warning_at_the_callers_line():
    scene = tetfem.read_scene(ROOT / "data/beam.vtk", scale=1000, fix=["xmin"], gravity=(0, 0, -10))
    for build in lambda: tetfem.build_model(scene), lambda: tetfem.Model(scene.mesh, scene.setup):
        with pytest.warns(UserWarning, match="millimetres") as caught:
            model = build()
        assert [(str(warning.message), warning.filename) for warning in caught] == [(*model.warnings, __file__)]


def test_a_scenes_error_gives_its_line(tmp_path):
    (tmp_path / "bad.toml").write_text(f'mesh = "{ROOT}/data/beam.vtk"\n[[material]]\nyoung = 1\npoisson = 0.7\n')
    with pytest.raises(tetfem.SettingError, match=r"bad\.toml:4"):
        tetfem.build_model(tetfem.read_scene(tmp_path / "bad.toml"))
    assert subprocess.run([FEM_SOLVE, tmp_path / "bad.toml"], check=False).returncode == 2


def test_the_version_is_cmakes():
    version = re.search(r"project\(tetfem VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert tetfem.__version__ == importlib.metadata.version("tetfem") == version
    assert version in subprocess.check_output([FEM_SOLVE, "--version"], text=True)


def test_the_package_uses_its_own_libraries():
    for binary in tetfem._native.__file__, PACKAGE / "bin/fem_solve":
        found = re.findall(r"libtetfem\S* => (\S+)", subprocess.check_output(["ldd", binary], text=True))
        assert [Path(library).resolve().parent for library in found] == [PACKAGE.resolve() / "lib"] * 2


def declared(nodes):
    return {
        node.name: declared(node.body) if isinstance(node, ast.ClassDef) else len(node.args.posonlyargs)
        for node in nodes
        if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }


def defined(scope):
    found = {name: defined(item) for name, item in vars(scope).items() if isinstance(item, type)}
    for name, item in vars(scope).items():
        if hasattr(item, "__nb_signature__"):
            ((signature, *_),) = item.__nb_signature__
            found[name] = len(re.findall(r"\b(self|arg\d*:)", signature))
    return found


def test_the_stub_has_the_modules_functions_and_their_arguments():
    assert (PACKAGE / "py.typed").exists()
    assert declared(ast.parse((PACKAGE / "_native.pyi").read_text()).body) == defined(tetfem._native)


def test_the_example_plots_a_rising_force(tmp_path):
    command = [sys.executable, ROOT / "examples/python/force_depth.py", ROOT / "data/organ.vtk", "plot.png"]
    printed = subprocess.check_output([*command, "--steps", "2"], cwd=tmp_path, text=True)
    half, full = (float(force) for force in re.findall(r"(\S+) N", printed))
    assert 2 < full / half < 4  # Hertz's law gives 2.83
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
