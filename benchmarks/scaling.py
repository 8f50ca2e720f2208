#!/usr/bin/env python3
"""Strong scaling of fem_solve_mpi on one machine: N ranks of one thread, beside one rank of N threads.

Each pair must reach the same energies. Needs NumPy, and Open MPI's launcher.
"""

import argparse
import itertools
import json
import math
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

Figures = dict[str, Any]


def write_cube(path: Path, cells: int) -> None:
    """A jittered grid of 0.1 m with six tetrahedra a cell, as binary VTK."""
    grid = np.indices((cells + 1,) * 3).reshape(3, -1).T
    jitter = np.random.default_rng(1).uniform(-0.15, 0.15, grid.shape) * (grid % cells != 0)
    lowest = np.flatnonzero((grid < cells).all(axis=1))
    paths = np.array([np.cumsum([0, *legs]) for legs in itertools.permutations((1, cells + 1, (cells + 1) ** 2))])
    tets = (lowest[:, None, None] + paths).reshape(-1, 4)
    with path.open("wb") as file:
        for heading, numbers in (
            (
                f"# vtk DataFile Version 3.0\ncube\nBINARY\nDATASET UNSTRUCTURED_GRID\nPOINTS {len(grid)} double",
                ((grid + jitter) * 0.1 / cells).astype(">f8"),
            ),
            (f"CELLS {len(tets)} {5 * len(tets)}", np.insert(tets, 0, 4, axis=1).astype(">i4")),
            (f"CELL_TYPES {len(tets)}", np.full(len(tets), 10, ">i4")),
        ):
            file.write(f"{heading}\n".encode() + numbers.tobytes() + b"\n")


def solve(solver: Path, mesh: Path, ranks: int, threads: int, steps: int) -> Figures:
    summary = mesh.with_name("summary.json")
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", ranks]
    options = ["--device", "cpu", "--threads", threads, "--steps", steps, "--fix", "zmin", "--gravity"]
    outputs = ["--output", mesh.with_name("u.csv"), "--summary", summary]
    subprocess.run(list(map(str, [*launcher, solver, mesh, *options, *outputs])), check=True, stdout=subprocess.DEVNULL)
    figures: Figures = json.loads(summary.read_text())
    return figures


def parts_of(run: Figures) -> Figures:
    most = {key: max(rank[key] for rank in run["ranks"]) for key in run["ranks"][0]}
    return {
        "most_tets": most["tets"],
        "most_neighbours": most["neighbours"],
        "most_halo_nodes": most["halo_nodes"],
        "most_MB": round(most["resident_bytes"] / 1e6),
        "setup_s": round(run["setup_seconds"], 1),
    }


def compare(solver: Path, mesh: Path, cores: int, steps: int) -> Figures:
    ranked = solve(solver, mesh, cores, 1, steps)
    threaded = solve(solver, mesh, 1, cores, steps) if cores > 1 else ranked
    for name, energy in threaded["energies"].items():
        if not math.isclose(ranked["energies"][name], energy, rel_tol=1e-3):
            raise SystemExit(f"{cores} ranks give another {name}")
    by_ranks, by_threads = (run["mesh"]["tets"] * steps / run["solve_seconds"] / 1e6 for run in (ranked, threaded))
    speeds = {"ranks_M_per_s": round(by_ranks), "threads_M_per_s": round(by_threads)}
    return {"ranks": cores, **speeds, "ratio": round(by_ranks / by_threads, 2), **parts_of(ranked)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solver", type=Path, default=Path(__file__).parent.parent / "build/bin/fem_solve_mpi")
    parser.add_argument("--cells", type=int, default=120, help="along the cube's edge")
    fitting = [count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))]
    parser.add_argument("--cores", type=int, nargs="*", default=fitting)
    parser.add_argument("--steps", type=int, default=32, help="for each core")
    parser.add_argument("--halos", type=int, nargs="*", default=[], help="counts of ranks to split for, untimed")
    parser.add_argument("--json", type=Path)
    arguments = parser.parse_args()

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        mesh = Path(folder, "cube.vtk")
        write_cube(mesh, arguments.cells)
        for cores in arguments.cores:
            rows.append(compare(arguments.solver, mesh, cores, arguments.steps * cores))
            print(json.dumps(rows[-1]), flush=True)
        for ranks in arguments.halos:
            rows.append({"ranks": ranks, **parts_of(solve(arguments.solver, mesh, ranks, 1, 1))})
            print(json.dumps(rows[-1]), flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps(rows, indent=1) + "\n")


if __name__ == "__main__":
    main()
