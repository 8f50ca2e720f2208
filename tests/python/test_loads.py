"""Selections, and the loads and supports that take them."""

import dataclasses
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from blocks import MASS, ROOT, SIDE, block, rollers, simulate, wait_for

import tetfem

SCENE = ROOT / "tests/compatibility/loads.toml"


def by_hand(mesh):
    """The set-up of that scene."""
    core = next(region.members for region in mesh.regions if region.tag == 9)
    edits = tetfem.Setup(leave_out=np.isin(np.arange(len(mesh.tets)), core), merge_nodes=1e-7)

    def at(**where):
        return tetfem.select(mesh, setup=edits, **where)

    turn = tetfem.Rotation(origin=(0.015, 0.015, 0), degrees=2)
    clamped = at(box=[(0, 0, 0.01), (0.03, 0, 0.04)])
    return dataclasses.replace(
        edits,
        materials=[tetfem.Material(young=10000, poisson=0.4, name="tissue")],
        supports=[
            tetfem.Support(at(side="zmin"), name="bed", stiffness=2e5, rotation=turn),
            tetfem.Support(at(box=[(0, 0.01, 0), (0, 0.03, 0.02)]), name="slope", normal=(2, 0, 1)),
            tetfem.Support(clamped, name="clamp", displacements=mesh.point_data["warp"], until=0.03),
        ],
        forces=[tetfem.Force(at(side="zmax"), (0.01, 0, 0), torque=(0, 1e-4, 4e-4), name="wrench")],
        tractions=[tetfem.Traction(at(side="xmax"), total=(0, 0.02, 0))],
        pressures=[
            tetfem.Pressure(at(set=5), 200, name="rim"),
            tetfem.Pressure(at(cavity=(0.015, 0.015, 0.015)), 500, name="core", curve="smooth"),
        ],
        probes=[tetfem.Probe((0.03, 0.03, 0.04), name="corner")],
        analysis=tetfem.Analysis(duration=0.08, time_step=2e-4, damping=20, energy_balance=True),
    )


def test_python_builds_what_a_scene_does_and_gets_the_programs_answer(tmp_path):
    scene = tetfem.read_scene(SCENE)
    model = tetfem.Model(scene.mesh, by_hand(scene.mesh))
    assert model.setup == tetfem.build_model(scene).setup
    assert (model.report.left_out, model.report.merged_nodes, len(model.setup.pressures[0].faces)) == (6, 16, 24)
    simulation = tetfem.Simulation(model, device="cpu")
    simulation.restore_state(tetfem.read_checkpoint(SCENE.with_suffix(".checkpoint"), model))
    assert simulation.run().status == "completed"
    program = Path(tetfem.__file__).parent / "bin/fem_solve"
    resume = ("--resume", SCENE.with_suffix(".checkpoint"))
    subprocess.run([program, SCENE, *resume, "--summary", "s.json"], cwd=tmp_path, check=True, capture_output=True)
    wanted = json.loads((tmp_path / "s.json").read_text())["probes"]["corner"]
    np.testing.assert_allclose(simulation.measure().probes[0], wanted, atol=1e-3 * np.abs(wanted).max())


def test_selections_are_the_masks_that_they_describe():
    mesh = block()
    x = mesh.nodes
    for where, mask in [
        ({"side": "ymax"}, x[:, 1] > 0.099),
        ({"side": "zmin", "depth": 0.04}, x[:, 2] < 0.04),
        ({"box": [(0, 0, 0), (0.05, 1, 0)]}, (x[:, 0] < 0.05) & (x[:, 2] == 0)),
        ({"sphere": ((0, 0, 0), 0.05)}, np.linalg.norm(x, axis=1) < 0.05),
    ]:
        assert tetfem.select(mesh, **where).nodes.tolist() == np.flatnonzero(mask).tolist()
    for where, cause in [
        ({}, "say where"),
        ({"side": "top"}, "xmin"),
        ({"side": "zmin", "set": 1}, "keep one"),
        ({"sphere": 3}, "centre, radius"),
        ({"set": "wall"}, 'no set "wall"'),
        ({"cavity": (0.05, 0.04, 0.03)}, "in the solid"),
    ]:
        with pytest.raises(tetfem.InputError, match=cause):
            tetfem.select(mesh, **where)


def test_a_load_needs_its_value_or_what_stands_for_it():
    assert tetfem.Force([0], torque=(0, 0, 1)).total.tolist() == [0, 0, 0]
    assert tetfem.Pressure(faces=[(0, 1, 2)], value=1).nodes.size == 0
    for incomplete in lambda: tetfem.Force([0]), lambda: tetfem.Traction([0]), lambda: tetfem.Pressure(value=1):
        with pytest.raises(TypeError):
            incomplete()


def test_the_loop_sets_loads():
    mesh = block()
    top = tetfem.select(mesh, side="zmax")
    setup = tetfem.Setup(
        materials=[tetfem.Material(young=1e6, poisson=0.3)],
        supports=rollers(mesh),
        forces=[tetfem.Force(top, (0, 0, 0))],
        tractions=[tetfem.Traction(top, (0, 0, 0))],
        pressures=[tetfem.Pressure(top, 0, name="lid")],
        analysis=tetfem.Analysis("dynamic", damping=800),
    )
    simulation = simulate(mesh, setup)
    with tetfem.RealTimeLoop(simulation) as loop:
        loop.post_force(0, (0, 0, -1))
        loop.post_traction(0, (0, 0, -200))
        loop.post_pressure("lid", 400)
        loop.post_gravity((0, 0, -8))
        with pytest.raises(tetfem.InputError, match=r"pressure\[0\].value"):
            loop.post_load("pressure[1].value", 1)
        start = loop.statistics().frames
        wait_for(lambda: loop.statistics().frames > start + 100)
    assert simulation.measure().reactions[2].force[2] == pytest.approx(1 + 600 * SIDE**2 + 8 * MASS, rel=1e-3)
