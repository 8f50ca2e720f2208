"""Contact, ties and free tools."""

import numpy as np
import pytest
from blocks import MASS, SIDE, block, side, simulate

import tetfem


def stack():
    lower, upper = block(2), block(3)
    nodes = np.vstack([lower.nodes, upper.nodes + np.array([0, 0, SIDE])])
    return tetfem.Mesh(nodes, np.vstack([lower.tets, upper.tets + len(lower.nodes)])), len(lower.nodes)


def weighed(mesh, gravity, **settings):
    setup = tetfem.Setup(
        materials=[tetfem.Material(young=1e6, poisson=0)],
        supports=[tetfem.Support(side(mesh, 2, 0))],
        gravity=(0, 0, gravity),
        **settings,
    )
    simulation = simulate(mesh, setup)
    report = simulation.run()
    assert (report.status, report.passed_through) == ("converged", False)
    return simulation


def test_a_block_rests_on_another(tmp_path):
    mesh, _ = stack()
    simulation = weighed(mesh, -10, contact=tetfem.Contact(friction=0.5))
    measured = simulation.measure()
    assert measured.reactions[0].force[2] == pytest.approx(20 * MASS, rel=1e-4)
    assert 0 < measured.contact.depth < 1e-3 * SIDE
    assert not measured.contact.is_large
    pressures = simulation.stresses().contact_pressures
    assert pressures[side(mesh, 2, SIDE)].mean() == pytest.approx(10 * MASS / SIDE**2, rel=0.1)
    tetfem.write_result(tmp_path / "stack.vtu", mesh, simulation.result())
    assert tetfem.read_mesh(tmp_path / "stack.vtu").point_data["contact_pressure"] == pytest.approx(pressures)


def test_a_block_hangs_from_a_tie():
    mesh, first = stack()
    tie = tetfem.Tie(side(mesh, 2, SIDE) & (np.arange(len(mesh.nodes)) >= first))
    simulation = weighed(mesh, 10, ties=[tie])
    assert simulation.measure().reactions[0].force[2] == pytest.approx(-20 * MASS, rel=1e-4)
    assert simulation.measure().contact is None
    assert simulation.stresses().contact_pressures is None


def test_a_free_tool_hangs_on_a_support():
    mesh = block()
    weight = tetfem.Tool("sphere", name="weight", radius=0.01, mass=2, path=[tetfem.Pose((SIDE / 2, SIDE / 2, -0.02))])
    supports = [tetfem.Support(side(mesh, 2, SIDE)), tetfem.Support(side(mesh, 2, 0), tool="weight")]
    setup = tetfem.Setup(
        materials=[tetfem.Material(young=1e6, poisson=0)], supports=supports, tools=[weight], gravity=(0, 0, -10)
    )
    simulation = simulate(mesh, setup)
    assert simulation.run().status == "converged"
    stretch = 10 * (2 + MASS / 2) / (1e6 * SIDE)
    assert simulation.tool_pose("weight").position[2] == pytest.approx(-0.02 - stretch, abs=0.01 * stretch)
    assert simulation.measure().tool_penetrations[0].peak == 0
    with pytest.raises(tetfem.InputError, match="moves freely"):
        simulation.move_tool("weight", tetfem.Pose())
