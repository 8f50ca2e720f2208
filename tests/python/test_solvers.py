"""The implicit solver from Python."""

import math

import pytest
from blocks import SIDE, block, rollers, side, simulate
from numpy.testing import assert_allclose

import tetfem


@pytest.mark.parametrize("solver", ["explicit", "implicit"])
def test_a_pull_gives_hookes_law(solver):
    mesh = block(3)
    setup = tetfem.Setup(
        materials=[tetfem.Material(young=1e4, poisson=0.3)],
        supports=rollers(mesh),
        tractions=[tetfem.Traction(side(mesh, 0, SIDE), [1, 0, 0])],
        analysis=tetfem.Analysis(solver=solver),
    )
    simulation = simulate(mesh, setup)
    report = simulation.run()
    assert (report.status, report.solver, report.bucklings) == ("converged", solver, 0)
    assert report.force_evaluations >= report.steps
    assert_allclose(simulation.displacements(), mesh.nodes * [1e-4, -3e-5, -3e-5], atol=3e-9)


def test_long_steps_of_a_stiff_body_follow_free_fall():
    mesh = block(2)
    setup = tetfem.Setup(
        materials=[tetfem.Material(young=2e11, poisson=0.3)],
        gravity=[0, 0, -10],
        analysis=tetfem.Analysis(type="dynamic", duration=1, solver="implicit", time_step=0.05),
    )
    simulation = simulate(mesh, setup)
    report = simulation.advance(0.2)
    assert (report.status, report.solver, report.steps) == ("completed", "implicit", 4)
    assert math.isclose(simulation.displacements()[:, 2].mean(), -0.2, rel_tol=1e-4)
