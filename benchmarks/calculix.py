#!/usr/bin/env python3
"""Time fem_solve beside CalculiX and NGSolve on static problems, with the same mesh, order, threads and accuracy.

Times are of whole processes, by the wall clock. Each program gets the loosest limits that bring it within 1e-4 of its
own fully converged displacements, in the 2-norm. The peers need the packages in peers/requirements.txt.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from peers.cube import write_cube
from peers.run_tetfem import time_tetfem
from peers.timing import ACCURACY, ProgramFailed, Run, print_heading, print_row

PROBLEMS = ("block", "rod", "inclusion", "actuator", "cube")
PEERS = ("calculix", "ngsolve")
CCX_SOLVERS = ("SPOOLES", "ITERATIVE CHOLESKY", "ITERATIVE SCALING")  # the first is its default


def time_peers(arguments: argparse.Namespace, scene: Path, folder: Path) -> list[Run]:
    """Imports what a peer needs only if it is asked for."""
    runs: list[Run] = []
    threads, repeats = arguments.threads, arguments.repeats
    if arguments.peers:
        from peers.problem import read_problem

        problem = read_problem(scene)
    if "calculix" in arguments.peers:
        from peers.run_calculix import time_calculix

        runs += time_calculix(arguments.ccx, problem, folder, arguments.ccx_solvers, threads, repeats)
    if "ngsolve" in arguments.peers:
        from peers.run_ngsolve import time_ngsolve

        runs += time_ngsolve(problem, folder, threads, repeats)
    return runs


def time_problem(arguments: argparse.Namespace, name: str, folder: Path) -> list[Run]:
    """The first run is of tetfem's implicit solver."""
    print_heading(f"{name}: finding settings that reach an error of {ACCURACY:g}")
    if name == "cube":
        scene = write_cube(folder, arguments.cells, arguments.element, arguments.poisson)
    else:
        scene = Path(__file__).resolve().parent / "peers" / "problems" / f"{name}.toml"
    runs = time_tetfem(arguments.solver, scene, folder, arguments.devices, arguments.threads, arguments.repeats)
    if not runs:
        raise ProgramFailed(f"tetfem did not reach an error of {ACCURACY:g} on the {name}")
    return runs + time_peers(arguments, scene, folder)


def benchmark(arguments: argparse.Namespace, folder: Path) -> None:
    results = {name: time_problem(arguments, name, folder) for name in arguments.problems}
    for name, runs in results.items():
        print_heading(f"{name}: threads {arguments.threads}, median of {arguments.repeats}")
        for run in runs:
            more = "more than " if run.error is None else ""
            print_row(run, f": {more}{run.seconds / runs[0].seconds:.1f} times the first row")
    if arguments.json:
        rows = [{"problem": name} | asdict(run) for name, runs in results.items() for run in runs]
        text = json.dumps({"threads": arguments.threads, "accuracy": ACCURACY, "rows": rows}, indent=1)
        arguments.json.write_text(text + "\n")


def program(name: str) -> str:
    found = shutil.which(name)
    if found is None:
        raise argparse.ArgumentTypeError(f"no program {name}")
    return str(Path(found).resolve())


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--solver", type=program, default="build/bin/fem_solve", help="fem_solve")
    parser.add_argument("--ccx", default=shutil.which("ccx"), type=program, help="CalculiX")
    parser.add_argument("--threads", type=positive, default=cores, help="for every program")
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=PROBLEMS, help="those to time")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="those to time")
    parser.add_argument("--devices", nargs="+", choices=("cpu", "cuda"), default=("cpu", "cuda"), help="for tetfem")
    parser.add_argument("--cells", type=positive, default=26, help="along the cube's side; a cell has six tetrahedra")
    parser.add_argument("--element", choices=("t4", "t10"), default="t4", help="the cube's")
    parser.add_argument("--poisson", type=float, default=0.45, help="the cube's")
    parser.add_argument("--ccx-solvers", nargs="+", choices=CCX_SOLVERS, default=CCX_SOLVERS, help="those to try")
    parser.add_argument("--repeats", type=positive, default=3, help="timings of each row")
    parser.add_argument("--json", type=Path, help="a file for the result")
    arguments = parser.parse_args()
    if "calculix" in arguments.peers and arguments.ccx is None:
        parser.error("no program ccx; give --ccx, or leave it out of --peers")
    with tempfile.TemporaryDirectory() as folder:
        try:
            benchmark(arguments, Path(folder))
        except ProgramFailed as failure:
            sys.exit(f"calculix.py: {failure}")
        except ModuleNotFoundError as missing:
            sys.exit(f"calculix.py: {missing}; install benchmarks/peers/requirements.txt with pip")


if __name__ == "__main__":
    main()
