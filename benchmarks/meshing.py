#!/usr/bin/env python3
"""Times the mesher at a million elements, and sets the time step of its meshes beside Gmsh's at the same count."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SHAPES = {
    "ball": "Sphere(1) = {0, 0, 0, 0.05};",
    "cube": "Box(1) = {0, 0, 0, 0.08, 0.08, 0.08};",
    "tube": "Cylinder(1) = {0, 0, 0, 0, 0, 0.15, 0.04}; Cylinder(2) = {0, 0, 0, 0, 0, 0.15, 0.02};"
    "BooleanDifference(3) = { Volume{1}; Delete; }{ Volume{2}; Delete; };",
    "organ": f'Include "{HERE / "organ.geo"}";',
}
GMSH_ALGORITHMS = {"Gmsh, Delaunay": 1, "Gmsh, HXT": 10}


def run_gmsh(shape: str, size: float, output: Path, algorithm: int = 1) -> Path:
    script = output.with_suffix(".geo")
    script.write_text(
        f'SetFactory("OpenCASCADE");\n{SHAPES[shape]}\n'
        f"Mesh.MeshSizeMin = {size}; Mesh.MeshSizeMax = {size}; Mesh.Algorithm3D = {algorithm}; Mesh.SaveAll = 1;\n",
        encoding="utf-8",
    )
    subprocess.run(["gmsh", "-2" if output.suffix == ".stl" else "-3", "-v", "1", script, "-o", output], check=True)
    return output


def solve(solver: Path, folder: Path, *arguments: object) -> dict[str, Any]:
    """Returns the summary, with the process's seconds and its peak of memory in MB."""
    start = time.perf_counter()
    command = [str(solver), *map(str, arguments), "--device", "cpu", "--summary", "summary.json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"This failed: {' '.join(command)}")
    cost = {"seconds": time.perf_counter() - start, "megabytes": usage.ru_maxrss / 1024}
    return cost | dict(json.loads((folder / "summary.json").read_text(encoding="utf-8")))


def size_for(count: int, solver: Path, folder: Path, *source: object) -> float:
    size = 0.005
    for _ in range(2):
        size *= (solve(solver, folder, *source, "--mesh-size", size, "--check")["mesh"]["tets"] / count) ** (1 / 3)
    return size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solver", type=Path, default=Path("build/bin/fem_solve"))
    solver = parser.parse_args().solver.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        surfaces = {shape: run_gmsh(shape, 0.0015, folder / f"{shape}.stl") for shape in SHAPES}

        print(f"{'input':16}{'elements':>10}{'seconds':>10}{'MB':>10}")
        for path, scale in (surfaces["organ"], 1), (HERE.parent / "data/liver.nii.gz", 0.001):
            size = size_for(1_000_000, solver, folder, path, "--scale", scale)
            run = solve(solver, folder, path, "--scale", scale, "--mesh-size", size, "--check")
            print(f"{path.name:16}{run['mesh']['tets']:10}{run['seconds']:10.1f}{run['megabytes']:10.0f}", flush=True)

        def show(shape: str, mesher: str, *source: object) -> int:
            run = solve(solver, folder, *source, "--steps", 200)
            mesh = run["mesh"]
            angles = f"{mesh['least_dihedral']:.0f} to {mesh['greatest_dihedral']:.0f}"
            steps = f"{1e6 * run['stable_time_step']:10.1f}{1e6 * run['time_step']:10.1f}"
            print(f"{shape:8}{mesher:16}{mesh['tets']:10}{1e6 * mesh['volume']:10.1f}{angles:>12}{steps}", flush=True)
            return int(mesh["tets"])

        print(f"\n{'shape':8}{'mesher':16}{'elements':>10}{'ml':>10}{'degrees':>12}{'bound, µs':>10}{'step, µs':>10}")
        for shape, surface in surfaces.items():
            for mesher, algorithm in GMSH_ALGORITHMS.items():
                count = show(shape, mesher, run_gmsh(shape, 0.004, folder / "gmsh.msh", algorithm))
                show(shape, "tetfem", surface, "--mesh-size", size_for(count, solver, folder, surface))


if __name__ == "__main__":
    main()
