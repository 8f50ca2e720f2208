"""Finds a hidden stiff lump from the displacements under a squeeze, with an unknown modulus for each element.

Usage: find_lump.py [--cells 15]    (needs SciPy; 15 cells give 20,250 unknown moduli)
"""

import argparse

import numpy as np
from blocks import block
from numpy.typing import NDArray
from scipy.optimize import minimize

import tetfem

SIDE = 0.06  # m
LUMP, RADIUS = np.array([0.036, 0.024, 0.03]), 0.012  # m
TISSUE, STIFF = 3000.0, 15000.0  # Pa
NOISE = 2e-6  # m


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=15, help="along a side")
    cells = parser.parse_args().cells
    mesh = block((cells, cells, cells), (SIDE, SIDE, SIDE))
    centres, heights = mesh.nodes[mesh.tets].mean(axis=1), mesh.nodes[:, 2]
    plates = [tetfem.Support(heights == 0), tetfem.Support(heights == SIDE, displacement=(0, 0, -0.05 * SIDE))]
    setup = tetfem.Setup(materials=[tetfem.Material(young=TISSUE, poisson=0.45)], supports=plates)
    simulation = tetfem.Simulation(tetfem.Model(mesh, setup))

    def solve(moduli: NDArray[np.float64]) -> NDArray[np.float64]:
        simulation.set_material(0, young_per_tet=moduli)
        if (status := simulation.run().status) != "converged":
            raise SystemExit(f"The solver ended as {status}")
        return simulation.displacements()

    in_lump = np.linalg.norm(centres - LUMP, axis=1) < RADIUS
    scan = solve(np.where(in_lump, STIFF, TISSUE)) + np.random.default_rng(1).normal(0, NOISE, mesh.nodes.shape)

    def misfit(logarithms: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        """Half the chi-squared, and a weak pull towards healthy tissue, since displacements fix only ratios."""
        moduli = TISSUE * np.exp(logarithms)
        errors = (solve(moduli) - scan) / NOISE
        slopes = simulation.gradient(displacements=errors / NOISE)["material[0].young_per_tet"]
        return (np.sum(errors**2) + 10 * np.sum(logarithms**2)) / 2, slopes * moduli + 10 * logarithms

    start, limits = np.zeros(len(centres)), [(-3, 3)] * len(centres)
    found = TISSUE * np.exp(minimize(misfit, start, jac=True, bounds=limits, options={"maxiter": 30}).x)
    distance = np.linalg.norm(centres[found > 2 * TISSUE].mean(axis=0) - LUMP)
    print(f"Of {len(found)} moduli, the stiff ones centre {1000 * distance:.2f} mm from the lump's centre.")
    print(f"Their mean is {found[in_lump].mean():.0f} Pa in the lump, and {found[~in_lump].mean():.0f} Pa outside.")


if __name__ == "__main__":
    main()
