"""Presses a spherical probe into an organ, and plots the force on it against its depth.

Usage: force_depth.py data/organ.vtk force_depth.png    (needs matplotlib)
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

import tetfem

RADIUS = 0.015  # m
DEPTH = 0.012  # m


def press(mesh: tetfem.Mesh, steps: int) -> tuple[list[float], list[float]]:
    """Returns depths (m) and upward forces (N), each at rest."""
    heights = mesh.nodes[:, 2]
    touching = mesh.nodes[heights.argmax()] + [0, 0, RADIUS]
    setup = tetfem.Setup(
        materials=[tetfem.Material(young=3000, poisson=0.45)],
        supports=[tetfem.Support(heights < heights.min() + 0.02, name="bed")],
        tools=[tetfem.Tool("sphere", name="probe", radius=RADIUS, path=[tetfem.Pose(touching)])],
        analysis=tetfem.Analysis("static", tolerance=1e-3),
    )
    simulation = tetfem.Simulation(tetfem.Model(mesh, setup))
    depths, forces = [0.0], [0.0]
    for depth in np.linspace(0, DEPTH, steps + 1)[1:]:
        simulation.move_tool("probe", tetfem.Pose(touching - [0, 0, depth]))
        report = simulation.advance(1)  # in statics, to the next equilibrium
        if report.status != "converged":
            raise SystemExit(f"At {1000 * depth:.1f} mm the solver ended as {report.status}")
        depths.append(depth)
        forces.append(simulation.tool_wrenches()[0].force[2])
        print(f"{1000 * depth:5.1f} mm {forces[-1]:7.4f} N")
    return depths, forces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh")
    parser.add_argument("picture")
    parser.add_argument("--steps", type=int, default=12)
    arguments = parser.parse_args()

    depths, forces = press(tetfem.read_mesh(arguments.mesh), arguments.steps)
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(1000 * np.array(depths), forces, "o-")
    axes.set(xlabel="Depth, mm", ylabel="Force on the probe, N", title="A sphere of radius 15 mm, in tissue of 3 kPa")
    axes.grid(alpha=0.3)
    figure.savefig(arguments.picture, dpi=150)


if __name__ == "__main__":
    main()
