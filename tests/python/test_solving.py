"""Each part of a set-up, and each way to steer, against a closed form."""

import dataclasses

import numpy as np
import pytest
from blocks import ABOVE, MASS, SIDE, block, falling, poked, rollers, side, simulate, swaying
from numpy.testing import assert_allclose, assert_array_equal

import tetfem

MESH = block()
TOP = side(MESH, 2, SIDE)
YOUNG, POISSON = 1e4, 0.3
RUBBER = tetfem.Material(young=YOUNG, poisson=POISSON)


def solve(materials=(RUBBER,), supports=(), **parts):
    setup = tetfem.Setup(materials=materials, supports=[*rollers(MESH), *supports], **parts)
    simulation = simulate(MESH, setup, precision="double")
    assert simulation.run().status == "converged"
    return simulation


def pulled(strain):
    return tetfem.Support(TOP, name="top", displacement=(None, None, strain * SIDE))


def test_a_small_stretch_follows_hookes_law():
    simulation = solve(supports=[pulled(1e-4)], probes=[tetfem.Probe((0.05, 0.02, 0.07))])
    strains = 1e-4 * np.array([-POISSON, -POISSON, 1])
    assert_allclose(simulation.displacements(), MESH.nodes * strains, atol=1e-8)
    measured = simulation.measure()
    assert_allclose(measured.probes, [strains * (0.05, 0.02, 0.07)], atol=1e-8)
    assert measured.reactions[3].force[2] == pytest.approx(YOUNG * 1e-4 * SIDE**2, rel=1e-3)
    assert measured.strain_energy == pytest.approx(YOUNG * 1e-8 / 2 * SIDE**3, rel=1e-3)
    assert simulation.internal_forces()[TOP, 2].sum() == pytest.approx(YOUNG * 1e-4 * SIDE**2, rel=1e-3)
    elements = simulation.elements()
    assert_allclose(elements.stress, np.tile([0, 0, 1, 0, 0, 0], (len(MESH.tets), 1)), atol=2e-3)
    assert_allclose(elements.strain[:, :3], np.tile(strains, (len(MESH.tets), 1)), atol=1e-7)
    assert_allclose(elements.von_mises, 1, rtol=2e-3)
    assert_allclose(elements.pressure, -1 / 3, rtol=2e-3)
    assert_allclose(elements.volume_ratio - 1, strains.sum(), rtol=2e-3)


@pytest.mark.parametrize(
    ("load", "double_it"),
    [
        ({"forces": [tetfem.Force(TOP, (0, 0, -0.01))]}, lambda it: it.set_force(0, (0, 0, -0.02))),
        ({"tractions": [tetfem.Traction(TOP, (0, 0, -1))]}, lambda it: it.set_traction(0, (0, 0, -2))),
        ({"pressures": [tetfem.Pressure(np.flatnonzero(TOP), 1)]}, lambda it: it.set_pressure(0, 2)),
        ({"gravity": (0, 0, -0.01 / MASS)}, lambda it: it.set_gravity((0, 0, -0.02 / MASS))),
        ({"supports": [pulled(-1e-4)]}, lambda it: it.move_support("top", (0, 0, -2e-4 * SIDE))),
    ],
)
def test_the_floor_carries_each_load(load, double_it):
    simulation = solve(**load)
    assert simulation.measure().reactions[2].force[2] == pytest.approx(0.01, rel=1e-3)
    double_it(simulation)
    assert simulation.advance(1).status == "converged"
    assert simulation.measure().reactions[2].force[2] == pytest.approx(0.02, rel=1e-3)


UPPER = MESH.nodes[MESH.tets, 2].mean(axis=1) > 2 * SIDE / 3


@pytest.mark.parametrize(
    "materials",
    [
        [tetfem.Material(young=1e3, poisson=0), tetfem.Material(young=4e3, poisson=0, tets=UPPER)],
        [tetfem.Material(young_per_tet=np.where(UPPER, 4e3, 1e3), poisson=0)],
    ],
)
def test_layers_act_as_springs_in_series(materials):
    force = solve(materials, [pulled(1e-4)], element="t4").measure().reactions[3].force[2]
    assert force == pytest.approx(1e-4 * SIDE**2 / (2 / 3 / 1e3 + 1 / 3 / 4e3), rel=1e-3)


def test_a_static_run_has_the_relaxed_modulus_of_an_ogden_material():
    material = tetfem.Material("ogden", mu=[600, 400], alpha=[2, -3], bulk=5000, prony=[(0.25, 0.1)])
    shear = 0.75 * 1000
    young = 9 * 5000 * shear / (3 * 5000 + shear)
    force = solve([material], [pulled(1e-4)]).measure().reactions[3].force[2]
    assert force == pytest.approx(young * 1e-4 * SIDE**2, rel=1e-3)


def test_fibres_stiffen_only_along_themselves():
    def force(k1, direction):
        material = tetfem.Material("holzapfel-gasser-ogden", c10=500, k1=k1, k2=0, bulk=5000, fibres=[direction])
        return solve([material], [pulled(0.01)]).measure().reactions[3].force[2]

    assert force(2000, (1, 0, 0)) == pytest.approx(force(0, (1, 0, 0)), rel=1e-3)
    assert force(2000, np.tile([0, 0, 1], (len(MESH.tets), 1))) > 2 * force(0, (0, 0, 1))


def test_a_support_turns_on_its_curve():
    turn = tetfem.Rotation(axis=(0, 0, 1), origin=(SIDE, 0, 0), degrees=180)
    curve = tetfem.Curve("table", points=[(0, 0), (0.5, 0.5), (1, 0.5)])
    simulation = simulate(MESH, tetfem.Setup(supports=[tetfem.Support(TOP, rotation=turn, curve=curve)]))
    simulation.run()
    x, y, z = MESH.nodes[TOP].T
    assert_allclose((MESH.nodes + simulation.displacements())[TOP], np.column_stack([SIDE - y, x - SIDE, z]), atol=1e-6)


def test_a_thrown_block_follows_a_parabola():
    setup = tetfem.Setup(
        gravity=(0, 0, -10),
        initial_velocities=np.tile([2, 0, 0], (len(MESH.nodes), 1)),
        analysis=tetfem.Analysis(duration=0.4, max_added_mass=0, energy_balance=True),
    )
    simulation = simulate(MESH, setup, precision="double")
    report = simulation.run_to(0.5)
    assert (report.status, report.time, simulation.time) == ("completed", 0.2, 0.2)
    assert_allclose(simulation.displacements() - [0.4, 0, -0.2], 0, atol=1e-6)
    assert_allclose(simulation.velocities() - [2, 0, -2], 0, atol=1e-6)
    measured = simulation.measure()
    assert measured.kinetic_energy == pytest.approx(MASS * 4)
    assert measured.energy_balance.external_work == pytest.approx(MASS * 2)


def test_set_state_takes_any_layout_and_type():
    simulation = falling(precision="double")
    wide = np.random.default_rng(0).uniform(0, 1e-3, (6, 2 * len(MESH.nodes))).astype(np.float32)
    for given in wide[::2, ::-2].T, wide[:3, ::2].T.astype(">f8"), wide[:3, ::2].T.tolist():
        simulation.set_state(given)
        assert_array_equal(simulation.displacements(), given)


def test_a_tool_feels_what_the_floor_carries():
    simulation = poked()
    simulation.move_tool("ball", tetfem.Pose(ABOVE - (0, 0, 0.01)))
    simulation.advance(0.2)
    simulation.advance(1)
    (wrench,) = simulation.tool_wrenches()
    assert wrench.force[2] > 0.1
    assert wrench.force[2] == pytest.approx(simulation.measure().reactions[0].force[2], rel=1e-3)
    assert_allclose(simulation.tool_pose(0).position, ABOVE - (0, 0, 0.01))


def test_a_grasp_pulls_until_it_is_released():
    simulation = poked()
    distances = np.linalg.norm(MESH.nodes - ABOVE, axis=1) - 0.03
    assert simulation.grasp("ball", 0.01) == np.count_nonzero(distances < 0.01) == 4
    simulation.move_tool(0, tetfem.Pose(np.add(ABOVE, (0, 0, 0.005))))
    simulation.advance(0.3)
    assert simulation.tool_wrenches()[0].force[2] < -0.05
    simulation.release(0)
    simulation.advance(0.3)
    assert_array_equal(simulation.tool_wrenches()[0].force, 0)


def test_a_mesh_tool_presses_as_the_box_that_it_is():
    surface = tetfem.Skin(tetfem.Model(MESH, tetfem.Setup())).rest
    lid = tetfem.Surface(2 * surface.vertices - SIDE, surface.triangles)
    path = [tetfem.Pose((SIDE / 2, SIDE / 2, height)) for height in (2 * SIDE, 1.98 * SIDE)]
    tools = (
        tetfem.Tool("mesh", surface=lid, resolution=16, path=path),
        tetfem.Tool("box", size=[2 * SIDE] * 3, path=path),
    )
    of_mesh, of_box = (solve(tools=[tool]).tool_wrenches()[0].force[2] for tool in tools)
    assert of_mesh == pytest.approx(of_box, rel=1e-2)
    assert of_box == pytest.approx(0.02 * YOUNG * SIDE**2, rel=0.1)


def test_a_restored_state_runs_on_with_the_same_bits(tmp_path):
    first = swaying()
    first.advance(0.05)
    state = first.save_state()
    tetfem.write_checkpoint(tmp_path / "saved.checkpoint", state)
    first.advance(0.05)
    second = tetfem.Simulation(first.model, device="cpu", threads=1)
    for saved in state, tetfem.read_checkpoint(tmp_path / "saved.checkpoint", first.model):
        second.restore_state(saved)
        second.advance(0.05)
        assert_array_equal(second.displacements(), first.displacements())
    with pytest.raises(tetfem.InputError, match="another model"):
        swaying().restore_state(state)


def test_skins_follow_an_affine_motion():
    model = tetfem.Model(MESH, tetfem.Setup())
    gradient = np.diag([0.1, -0.2, 0.3])
    boundary = tetfem.Skin(model)
    assert (len(boundary.nodes), len(boundary.rest.triangles)) == (4**3 - 2**3, 6 * 9 * 2)
    assert_array_equal(boundary.rest.vertices, MESH.nodes[boundary.nodes])
    patch = tetfem.Skin(
        model, visual=tetfem.Surface([(0.01, 0.01, 0.05), (0.09, 0.02, 0.05), (0.03, 0.08, 0.05)], [(0, 1, 2)])
    )
    for skin in boundary, patch:
        positions, normals = skin.deform(MESH.nodes @ gradient)
        assert_allclose(positions, skin.rest.vertices @ (np.eye(3) + gradient), atol=1e-7)
    assert_allclose(normals, [(0, 0, 1)] * 3, atol=1e-6)


def test_reports_and_options():
    model = tetfem.Model(dataclasses.replace(MESH, tets=np.vstack([MESH.tets, MESH.tets[:2]])), tetfem.Setup())
    assert (model.report.tets, model.report.duplicates) == (len(MESH.tets), 2)
    assert model.report.volume == pytest.approx(SIDE**3)
    assert_allclose(model.report.high, SIDE)
    assert model.time_step_report.time_step >= model.time_step_report.unscaled_time_step > 0
    chosen = {"device": "cpu", "assembly": "colored", "layout": "flat", "precision": "double", "threads": 2}
    assert vars(tetfem.Simulation(model, **chosen).options) == chosen | {"gpu": 0}
