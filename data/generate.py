#!/usr/bin/env python3
"""Write organ.vtk and beam.vtk beside this file. Needs Gmsh on the PATH. Lengths are in metres."""

import math
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

Point = tuple[float, float, float]


def liver_like(ball: Point) -> Point:
    """Bend the unit ball into a domed wedge, thick at one end, with a hollow underneath."""
    x, y, z = ball
    taper = 1 - 0.33 * x
    groove = 0.14 * math.exp(-(((x - 0.3) / 0.3) ** 2))
    return (
        0.105 * x,
        0.066 * y * (taper - groove) + 0.012 * x * x,
        0.044 * z * taper + 0.016 * (1 - x * x - y * y) + 0.008 * x,
    )


def generate(name: str, solid: str, size: float, shape: Callable[[Point], Point]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        script, meshed = Path(folder, "solid.geo"), Path(folder, "solid.vtk")
        script.write_text(
            f'SetFactory("OpenCASCADE"); {solid}; Physical Volume(1) = {{1}};\n'
            f"Mesh.MeshSizeMin = {size}; Mesh.MeshSizeMax = {size}; Mesh.OptimizeThreshold = 0.45;\n"
        )
        subprocess.run(["gmsh", "-3", "-v", "1", str(script), "-o", str(meshed)], check=True)
        lines = meshed.read_text().partition("CELL_DATA")[0].rstrip().splitlines()

    lines[1] = f"tetfem example: {name}, in metres"
    header = next(i for i, line in enumerate(lines) if line.startswith("POINTS"))
    for i in range(header + 1, header + 1 + int(lines[header].split()[1])):
        x, y, z = map(float, lines[i].split())
        lines[i] = " ".join(f"{round(value, 7) + 0.0:.7g}" for value in shape((x, y, z)))
    Path(__file__).with_name(f"{name}.vtk").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    generate("organ", "Sphere(1) = {0, 0, 0, 1}", 0.12, liver_like)
    generate("beam", "Box(1) = {0, 0, 0, 0.1, 0.02, 0.02}", 0.004, lambda point: point)
