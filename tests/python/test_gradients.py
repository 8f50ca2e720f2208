"""New materials, gradients, fits, and the examples that use them."""

import re
import subprocess
import sys

import numpy as np
import pytest
from blocks import ROOT, SIDE, block, rollers, side, simulate

import tetfem

TIMES = np.linspace(0.2, 1, 5)


def stretched(**options):
    """In uniaxial tension, where the force is young * area * stretch * (stretch^2 - 1) / 2."""
    mesh = block(1)
    grip = tetfem.Support(side(mesh, 0, SIDE), displacement=[0.2 * SIDE, None, None], name="grip")
    setup = tetfem.Setup(
        materials=[tetfem.Material("st-venant-kirchhoff", young=3000, poisson=0.3)],
        supports=[*rollers(mesh), grip],
        probes=[tetfem.Probe((SIDE, SIDE, SIDE), name="corner")],
        analysis=tetfem.Analysis(tolerance=1e-10),
    )
    return simulate(mesh, setup, precision="double", **options)


def force_over_young(times):
    stretch = 1 + 0.2 * times
    return SIDE**2 * stretch * (stretch**2 - 1) / 2


def test_a_gradient_has_the_closed_form():
    simulation = stretched()
    simulation.run()
    gradient = simulation.gradient(reactions=[[0, 0, 0]] * 3 + [[1, 0, 0]])
    assert gradient["material[0].young"] == pytest.approx([force_over_young(1)], rel=1e-6)
    assert gradient["material[0].young_per_tet"] == pytest.approx([force_over_young(1) / 6] * 6, rel=1e-6)
    assert gradient["support[3].displacement"] == pytest.approx([3000 * SIDE * (3 * 1.2**2 - 1) / 2, 0, 0], rel=1e-5)


def test_a_state_brings_its_materials_back():
    simulation = stretched()
    first, before = simulation.model, simulation.save_state()
    simulation.set_material(0, young=7000)
    simulation.run()
    assert simulation.measure().reactions[3].force[0] == pytest.approx(7000 * force_over_young(1))
    assert simulation.model.setup.materials[0].parameters["young"] == 7000
    simulation.restore_state(before)
    assert simulation.model.setup == first.setup


def test_a_fit_has_the_errors_of_linear_regression():
    slopes = force_over_young(TIMES)
    forces = 5000 * slopes + np.random.default_rng(2).normal(0, 0.05, len(TIMES))
    test = tetfem.Experiment(stretched().model, times=TIMES, curves={"grip_fx": forces})
    found = tetfem.fit(test, {"material[0].young": 300}, device="cpu")
    best = slopes @ forces / (slopes @ slopes)
    assert found.converged
    assert found.values["material[0].young"] == pytest.approx(best, rel=1e-5)
    scatter = np.std(forces - best * slopes, mean=0, ddof=1)
    assert found.errors["material[0].young"] == pytest.approx(scatter / np.linalg.norm(slopes), rel=1e-3)

    both = tetfem.fit(test, {"material[0].young": 300, "material[0].poisson": 0.3}, device="cpu")
    assert both.errors["material[0].poisson"] == np.inf


def test_a_curve_that_no_constant_changes_leaves_an_infinite_error():
    times = np.linspace(0, 1, 6)
    lateral = SIDE * (np.sqrt(1 - 0.3 * ((1 + 0.2 * times) ** 2 - 1)) - 1)
    samples = lateral + np.random.default_rng(3).normal(0, 1e-5, len(times))
    test = tetfem.Experiment(stretched().model, times=times, curves={"corner_uy": samples})
    assert tetfem.fit(test, {"material[0].young": 300}, device="cpu").errors["material[0].young"] == np.inf


def test_a_gradient_ahead_of_any_solve_is_refused():
    with pytest.raises(tetfem.InputError, match="nothing has been solved"):
        stretched().gradient(probes=[[1, 0, 0]])


def test_a_fit_that_misses_by_more_than_the_noise_says_so():
    test = tetfem.Experiment(stretched().model, times=TIMES, curves={"grip_fx": TIMES**3}, noise={"grip_fx": 0.01})
    with pytest.warns(UserWarning, match="more than their noise"):
        assert not tetfem.fit(test, {"material[0].young": 300}, device="cpu").converged


def test_a_fit_to_a_motion_takes_differences():
    mesh = block(1)
    setup = tetfem.Setup(
        supports=[tetfem.Support(side(mesh, 2, 0))],
        gravity=(1, 0, 0),
        probes=[tetfem.Probe((0, 0, SIDE), name="top")],
        analysis=tetfem.Analysis("dynamic", time_step=1e-3),
    )
    truth = simulate(mesh, setup, precision="double")
    sway = [(truth.advance(0.02), truth.measure().probes[0][0])[1] for _ in TIMES]
    test = tetfem.Experiment(truth.model, times=TIMES / 10, curves={"top_ux": sway})
    found = tetfem.fit(test, {"material[0].young": 2000}, device="cpu")
    assert found.values["material[0].young"] == pytest.approx(3000, rel=1e-4)


def test_a_fit_names_its_mistakes():
    test = tetfem.Experiment(stretched().model, times=TIMES, curves={"grip_f": TIMES})
    with pytest.raises(tetfem.InputError, match=r"no column 'grip_f'.*grip_fx"):
        tetfem.fit(test, {"material[0].young": 300})
    test = tetfem.Experiment(test.model, times=TIMES, curves={"grip_fx": TIMES})
    with pytest.raises(tetfem.InputError, match="yung"):
        tetfem.fit(test, {"material[0].yung": 300})


def test_pytorch_checks_the_gradients():
    torch = pytest.importorskip("torch")
    from tetfem.autograd import equilibrium

    simulation = stretched()

    def solve(young, poisson, pull, gravity):
        values = {"material[0].young": 1000 * young, "material[0].poisson": poisson, "gravity": gravity}
        found = equilibrium(simulation, values | {"support[3].displacement": pull / 100})
        return 100 * found.probes, found.reactions

    given = [torch.tensor(it, dtype=torch.double, requires_grad=True) for it in (4, 0.35, [1, 0, 0], [0, 0, -1])]
    assert torch.autograd.gradcheck(solve, given, eps=1e-4, atol=1e-5, rtol=1e-4, nondet_tol=1e-6)


def numbers_from(example, *arguments):
    command = [sys.executable, ROOT / "examples/python" / example, *arguments]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=300, check=True).stdout
    return [float(it) for it in re.findall(r"(?<= )\d[\d.e+-]*", printed)]


def test_the_fingers_reach_their_targets():
    assert numbers_from("finger_environment.py", "--fingers", "4")[0] < 0.5


def test_ogdens_constants_are_recovered():
    for value, error, truth in np.reshape(numbers_from("fit_ogden.py", "--cells", "4"), (2, 3)):
        assert abs(value - truth) < 3 * error < 0.2 * truth


def test_the_lump_is_found():
    _, distance, inside, outside = numbers_from("find_lump.py", "--cells", "6")
    assert distance < 3
    assert inside > 2.5 * outside
