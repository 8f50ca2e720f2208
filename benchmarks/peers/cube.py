"""A jittered cube of any size, compressed 20% between two plates."""

import itertools
import random
from pathlib import Path

SIDE = 0.05  # m
COMPRESSION = 0.2  # of the height
JITTER = 0.2  # of a cell, along each axis


def jittered_cube(cells: int) -> tuple[list[list[float]], list[list[int]]]:
    """Six tetrahedra a cell. Nodes on a face stay in it."""
    generator = random.Random(1)
    count = cells + 1
    strides = (1, count, count**2)

    def coordinate(index: int) -> float:
        shift = generator.uniform(-JITTER, JITTER) if 0 < index < cells else 0
        return round((index + shift) * SIDE / cells, 12)  # CalculiX reads 20 characters of a number

    nodes = [[coordinate(i), coordinate(j), coordinate(k)] for k, j, i in itertools.product(range(count), repeat=3)]
    tets = []
    for k, j, i in itertools.product(range(cells), repeat=3):
        for axes in itertools.permutations(range(3)):
            tet = list(itertools.accumulate((strides[axis] for axis in axes), initial=i + count * (j + count * k)))
            right_handed = (axes[1] - axes[0]) % 3 == 1
            tets.append(tet if right_handed else [tet[1], tet[0], *tet[2:]])
    return nodes, tets


def write_cube(folder: Path, cells: int, element: str, poisson: float) -> Path:
    """Returns the scene. The plates are bonded."""
    nodes, tets = jittered_cube(cells)
    lines = ["*NODE", *(f"{number}, {x}, {y}, {z}" for number, (x, y, z) in enumerate(nodes, 1))]
    lines += ["*ELEMENT, TYPE=C3D4"]
    lines += [f"{number}, {a + 1}, {b + 1}, {c + 1}, {d + 1}" for number, (a, b, c, d) in enumerate(tets, 1)]
    (folder / "cube.inp").write_text("\n".join(lines) + "\n")
    scene = folder / "cube.toml"
    scene.write_text(f"""mesh = "cube.inp"
element = "{element}"

[[material]]
young = 10000
poisson = {poisson}

[[support]]
side = "zmin"

[[support]]
side = "zmax"
displacement = [0, 0, {-COMPRESSION * SIDE}]

[analysis]
samples = 1
""")
    return scene
