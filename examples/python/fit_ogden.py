"""Recovers Ogden's constants from a noisy curve of force against depth.

Usage: fit_ogden.py [--cells 8]    (needs SciPy)
"""

import argparse

import numpy as np
from blocks import block

import tetfem

SIDE, HEIGHT, RADIUS, DEPTH = 0.04, 0.02, 0.015, 0.006  # m
MU, ALPHA = 2000.0, 7.0  # Pa, and a number
NOISE = 0.002  # N


def indentation(cells: int, mu: float, alpha: float) -> tetfem.Model:
    mesh = block((cells, cells, cells // 2), (SIDE, SIDE, HEIGHT))
    path = [tetfem.Pose((SIDE / 2, SIDE / 2, HEIGHT + RADIUS - depth)) for depth in (0, DEPTH)]
    setup = tetfem.Setup(
        materials=[tetfem.Material("ogden", mu=mu, alpha=alpha, bulk=5e4)],
        supports=[tetfem.Support(mesh.nodes[:, 2] == 0)],
        tools=[tetfem.Tool("sphere", name="probe", radius=RADIUS, path=path)],
    )
    return tetfem.Model(mesh, setup)


def measure(model: tetfem.Model, times: list[float]) -> list[float]:
    """This stands in for the laboratory."""
    specimen = tetfem.Simulation(model)
    forces = []
    for time, noise in zip(times, np.random.default_rng(1).normal(0, NOISE, len(times)), strict=True):
        specimen.advance(time - specimen.time)
        forces.append(specimen.tool_wrenches()[0].force[2] + noise)
    return forces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=8, help="along a side")
    cells = parser.parse_args().cells
    times = [step / 10 for step in range(1, 11)]  # in statics, the share of the path
    forces = measure(indentation(cells, MU, ALPHA), times)

    model = indentation(cells, 1000, 2)
    test = tetfem.Experiment(model, times=times, curves={"probe_fz": forces}, noise={"probe_fz": NOISE})
    # Either sign of alpha stiffens the curve, so there is a minimum for each.
    found = tetfem.fit(test, [{"material[0].mu": 1000, "material[0].alpha": alpha} for alpha in (-10, 10)])
    if not found.converged:
        raise SystemExit(found.message)
    for (key, value), truth in zip(found.values.items(), (MU, ALPHA), strict=True):
        print(f"{key} = {value:.4g} +- {found.errors[key]:.2g}, and truly {truth:g}")


if __name__ == "__main__":
    main()
