"""Meshing, and the live view."""

import json
import urllib.error
import urllib.parse
import urllib.request

import numpy as np
import pytest
from blocks import ROOT
from numpy.testing import assert_allclose, assert_array_equal

import tetfem

SHAPES = ROOT / "tests/meshes/shapes"


def volumes_and_centres(mesh):
    corners = mesh.nodes[mesh.tets]
    return np.linalg.det(corners[:, 1:] - corners[:, :1]) / 6, corners.mean(axis=1)


def test_labels_keep_their_indices_places():
    labels = np.zeros((16, 10, 9), bool)
    labels[2:12, 1:7, 2:8] = True
    mesh = tetfem.mesh_labels(labels, spacing=(1, 2, 3), origin=(5, 0, 0), scale=0.001, mesh_size=0.003)
    volumes, centres = volumes_and_centres(mesh)
    assert_allclose(volumes.sum(), 6e-9 * labels.sum(), rtol=0.01)
    assert_allclose(volumes @ centres / volumes.sum(), [0.0115, 0.007, 0.0135], atol=3e-4)
    affine = np.diag([1.0, 2, 3, 1])
    affine[0, 3] = 5
    assert_array_equal(tetfem.mesh_labels(1.0 * labels, affine=affine, scale=0.001, mesh_size=0.003).nodes, mesh.nodes)


@pytest.mark.parametrize(
    ("labels", "keywords", "cause"),
    [
        (np.full((4, 4, 4), 0.5), {"spacing": 1}, "grey-level"),
        (np.full((4, 4, 4), -1), {"spacing": 1}, "whole numbers"),
        (np.ones((4, 4)), {"spacing": 1}, "three axes"),
        (np.ones((4, 4, 4)), {}, "affine, or a spacing"),
        (np.ones((4, 4, 4)), {"spacing": 0}, "not usable"),
        (np.ones((4, 4, 4)), {"spacing": 1, "mesh_size": 0}, "above 0"),
    ],
)
def test_wrong_labels_are_refused(labels, keywords, cause):
    with pytest.raises(tetfem.InputError, match=cause):
        tetfem.mesh_labels(labels, **keywords)


def test_a_surface_is_meshed_from_its_file_or_its_triangles_and_saved(tmp_path):
    mesh = tetfem.read_mesh(SHAPES / "prism.obj", mesh_size=0.5, quadratic=True)
    assert_allclose(volumes_and_centres(mesh)[0].sum(), 3)
    surface = tetfem.read_surface(SHAPES / "prism_binary.ply")
    assert_array_equal(tetfem.mesh_surfaces(surface, mesh_size=0.5, quadratic=True).nodes, mesh.nodes)
    tetfem.write_mesh(tmp_path / "mesh.vtu", mesh)
    assert_array_equal(tetfem.read_mesh(tmp_path / "mesh.vtu").edge_nodes, mesh.edge_nodes)
    with pytest.warns(UserWarning, match="too thin"):
        tetfem.mesh_surfaces(tetfem.Surface(surface.vertices * [1, 1, 0.05], surface.triangles), mesh_size=0.3)


def test_a_view_serves_until_it_is_closed():
    scene = tetfem.read_scene(SHAPES / "prism.obj", scale=0.05, mesh_size=0.025, fix=["zmin"])
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with tetfem.View(scene, device="cpu", threads=1) as view:
        with opener.open(view.address.replace("/?", "/frame?")) as answer:
            assert json.load(answer)["fault"] == ""
        with pytest.raises(tetfem.SystemFailure, match="cannot listen"):
            tetfem.View(scene.mesh, scene.setup, port=urllib.parse.urlsplit(view.address).port)
    view.wait()
    with pytest.raises(urllib.error.URLError):
        opener.open(view.address)
