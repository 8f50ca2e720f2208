#!/usr/bin/env python3
"""Time fem_solve beside CalculiX on one static problem: the same mesh, element, threads and accuracy.

A jittered neo-Hookean cube is compressed between bonded plates. Times are of whole processes, by the wall clock.
An error is the 2-norm of the displacements' difference from tetfem's in double at 1e-9, over the norm of those.
"""

import argparse
import itertools
import json
import math
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

SIDE = 0.05  # m
COMPRESSION = 0.2  # of the height
YOUNG = 10_000.0  # Pa
POISSON = 0.45
JITTER = 0.2  # of a cell, along each axis
ACCURACY = 1e-4

CCX_SOLVERS = ("SPOOLES", "ITERATIVE CHOLESKY", "ITERATIVE SCALING")  # the first is its default
CCX_RESIDUAL_LIMIT, CCX_CORRECTION_LIMIT = 0.005, 0.01  # its defaults for Newton's method
# Factors on both limits. Loose ones come first, so that CalculiX never pays for more accuracy than is asked.
CCX_LOOSENESS = (100.0, 10.0, 1.0, 0.1, 0.01, 0.001)
CCX_INCREMENTS = (1, 2, 4, 8)
CCX_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "NUMBER_OF_CPUS",
    "CCX_NPROC_EQUATION_SOLVER",
    "CCX_NPROC_RESULTS",
    "CCX_NPROC_STIFFNESS",
)
TETFEM_TOLERANCES = (None, 1e-6, 1e-7, 1e-8)  # None is its default


@dataclass(frozen=True)
class Block:
    nodes: list[list[float]]  # m
    tets: list[list[int]]
    bottom: range
    top: range


@dataclass(frozen=True)
class CcxSettings:
    solver: str
    looseness: float
    increments: int


@dataclass(frozen=True)
class Run:
    program: str
    settings: str
    seconds: float
    cpu_seconds: float
    iterations: int
    error: float
    threads: int | None = None  # of CalculiX's equation solver, which only SPOOLES shares out


def jittered_cube(cells: int) -> Block:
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
    return Block(nodes, tets, bottom=range(count**2), top=range(cells * count**2, count**3))


def abaqus_mesh(block: Block) -> str:
    lines = ["*NODE, NSET=NALL"]
    lines += [f"{number}, {x}, {y}, {z}" for number, (x, y, z) in enumerate(block.nodes, 1)]
    lines += ["*ELEMENT, TYPE=C3D4, ELSET=EALL"]
    lines += [f"{number}, {a + 1}, {b + 1}, {c + 1}, {d + 1}" for number, (a, b, c, d) in enumerate(block.tets, 1)]
    for name, nodes in (("BOTTOM", block.bottom), ("TOP", block.top)):
        lines += [f"*NSET, NSET={name}, GENERATE", f"{nodes.start + 1}, {nodes.stop}, 1"]
    return "\n".join(lines) + "\n"


def ccx_deck(settings: CcxSettings) -> str:
    shear, bulk = YOUNG / (2 + 2 * POISSON), YOUNG / (3 - 6 * POISSON)
    return f"""*INCLUDE, INPUT=mesh.inp
*MATERIAL, NAME=TISSUE
*HYPERELASTIC, NEO HOOKE
{shear / 2:.12e}, {2 / bulk:.12e}
*SOLID SECTION, ELSET=EALL, MATERIAL=TISSUE
*STEP, NLGEOM
*CONTROLS, PARAMETERS=FIELD
{CCX_RESIDUAL_LIMIT * settings.looseness:.6e}, {CCX_CORRECTION_LIMIT * settings.looseness:.6e}
*STATIC, SOLVER={settings.solver}, DIRECT
{1 / settings.increments}, 1.0
*BOUNDARY
BOTTOM, 1, 3
TOP, 1, 2
TOP, 3, 3, {-COMPRESSION * SIDE:.12e}
*NODE PRINT, NSET=NALL, FREQUENCY={settings.increments}
U
*END STEP
"""


SCENE = f"""mesh = "mesh.inp"
element = "t4"

[[material]]
young = {YOUNG}
poisson = {POISSON}

[[support]]
side = "zmin"

[[support]]
side = "zmax"
displacement = [0, 0, {-COMPRESSION * SIDE}]
"""


class ProgramFailed(Exception):
    pass


class Problem:
    """The cube, in a scratch folder. Both programs read the same mesh file."""

    def __init__(self, folder: Path, cells: int, solver: str, ccx: str, threads: int) -> None:
        self.folder, self.solver, self.ccx, self.threads = folder, solver, ccx, threads
        self.block = jittered_cube(cells)
        (folder / "mesh.inp").write_text(abaqus_mesh(self.block))
        (folder / "scene.toml").write_text(SCENE)
        self.execute(self.tetfem_command("--device", "cpu", "--precision", "double", "--tolerance", "1e-9"))
        self.reference = self.tetfem_displacements()

    def execute(self, command: Sequence[str], environment: dict[str, str] | None = None) -> tuple[str, float, float]:
        """Returns what it printed, its wall-clock seconds and its CPU seconds."""
        before, start = os.times(), time.perf_counter()
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        seconds, after = time.perf_counter() - start, os.times()
        if done.returncode != 0 or "*ERROR" in done.stdout:
            raise ProgramFailed(done.stderr.strip() or done.stdout[-500:].strip())
        cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
        return done.stdout, seconds, cpu_seconds

    def error_of(self, displacements: list[float]) -> float:
        return math.dist(displacements, self.reference) / math.hypot(*self.reference)

    def tetfem_command(self, *options: str) -> list[str]:
        files = ("--output", "result.csv", "--summary", "summary.json")
        return [self.solver, "scene.toml", "--threads", str(self.threads), *files, *options]

    def tetfem_displacements(self) -> list[float]:
        rows = (self.folder / "result.csv").read_text().splitlines()[1:]
        return [float(value) for row in rows for value in row.split(",")[1:]]

    def run_tetfem(self, device: str, tolerance: float | None) -> Run:
        options = ("--tolerance", str(tolerance)) if tolerance else ()
        _, seconds, cpu_seconds = self.execute(self.tetfem_command("--device", device, *options))
        summary = json.loads((self.folder / "summary.json").read_text())
        settings = f"{summary['device_name']}, {' '.join(options) or 'defaults'}"
        error = self.error_of(self.tetfem_displacements())
        return Run(f"tetfem {device}", settings, seconds, cpu_seconds, summary["steps"], error)

    def run_ccx(self, settings: CcxSettings) -> Run:
        (self.folder / "job.inp").write_text(ccx_deck(settings))
        environment = os.environ | dict.fromkeys(CCX_THREAD_VARIABLES, str(self.threads))
        log, seconds, cpu_seconds = self.execute([self.ccx, "-i", "job"], environment)
        rows = [line.split() for line in (self.folder / "job.dat").read_text().splitlines()]
        displacements = [float(value) for row in rows if len(row) == 4 for value in row[1:]]
        iterations = len(re.findall(r"^ iteration \d+$", log, re.MULTILINE))
        threads = re.search(r"(\d+) cpu\(s\) for spooles", log)
        described = f"{settings.solver}, increments {settings.increments}, limits x {settings.looseness:g}"
        error = self.error_of(displacements)
        return Run("CalculiX", described, seconds, cpu_seconds, iterations, error, int(threads[1]) if threads else 1)


def print_row(run: Run, note: str = "") -> None:
    figures = f"{run.seconds:9.3f} {run.cpu_seconds:9.2f} {run.iterations:10} {run.error:9.1e}"
    print(f"{run.program:12} {figures}  {run.settings}{note}", flush=True)


def print_heading(title: str) -> None:
    print(f"\n{title}\n{'':12} {'Seconds':>9} {'CPU s':>9} {'Iterations':>10} {'Error':>9}", flush=True)


def accurate_ccx(problem: Problem, solver: str) -> tuple[Run, CcxSettings] | None:
    """The fewest increments that converge, with the loosest limits that reach the accuracy."""
    for increments in CCX_INCREMENTS:
        try:
            for looseness in CCX_LOOSENESS:
                settings = CcxSettings(solver, looseness, increments)
                run = problem.run_ccx(settings)
                print_row(run)
                if run.error < ACCURACY:
                    return run, settings
            return None
        except ProgramFailed as failure:
            print(f"CalculiX failed with {solver} in {increments} increments: {failure}")
    return None


def accurate_tetfem(problem: Problem, device: str) -> tuple[Run, float | None]:
    for tolerance in TETFEM_TOLERANCES:
        run = problem.run_tetfem(device, tolerance)
        print_row(run)
        if run.error < ACCURACY:
            return run, tolerance
    raise ProgramFailed(f"tetfem did not reach an error of {ACCURACY:g} on {device}")


def median_run(first: Run, again: Callable[[], Run], repeats: int) -> Run:
    runs = [first, *(again() for _ in range(repeats - 1))]
    median = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == median)


def time_ccx(problem: Problem, solvers: Sequence[str], repeats: int) -> list[Run]:
    """A run for each equation solver that reaches the accuracy, the quickest first."""
    found = [trial for solver in solvers if (trial := accurate_ccx(problem, solver))]
    if not found:
        raise ProgramFailed(f"CalculiX did not reach an error of {ACCURACY:g}")
    runs = [median_run(run, partial(problem.run_ccx, settings), repeats) for run, settings in found]
    return sorted(runs, key=lambda run: run.seconds)


def time_tetfem(problem: Problem, device: str, repeats: int) -> Run:
    run, tolerance = accurate_tetfem(problem, device)
    return median_run(run, partial(problem.run_tetfem, device, tolerance), repeats)


def benchmark(arguments: argparse.Namespace, folder: Path) -> None:
    problem = Problem(folder, arguments.cells, arguments.solver, arguments.ccx, arguments.threads)
    tets = len(problem.block.tets)
    print_heading(f"Finding settings that reach an error of {ACCURACY:g}")
    ccx_runs = time_ccx(problem, arguments.ccx_solvers, arguments.repeats)
    tetfem_runs = [time_tetfem(problem, "cpu", arguments.repeats)]
    try:
        tetfem_runs.append(time_tetfem(problem, "cuda", arguments.repeats))
    except ProgramFailed as failure:
        print(f"No GPU row: {failure}")

    quickest = ccx_runs[0].seconds
    print_heading(f"Result: {tets:,} tetrahedra, threads {arguments.threads}, median of {arguments.repeats}")
    for run in ccx_runs:
        print_row(run, f", threads in the equation solver {run.threads}")
    for run in tetfem_runs:
        print_row(run, f": {quickest / run.seconds:.1f} times as fast as CalculiX's quickest")
    if arguments.json:
        rows = [asdict(run) | {"speed_up": quickest / run.seconds} for run in ccx_runs + tetfem_runs]
        results = {"tets": tets, "threads": arguments.threads, "accuracy": ACCURACY, "rows": rows}
        arguments.json.write_text(json.dumps(results, indent=1) + "\n")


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
    parser.add_argument("--ccx", type=program, default="ccx", help="CalculiX")
    parser.add_argument("--threads", type=positive, default=cores, help="for both programs")
    parser.add_argument("--cells", type=positive, default=26, help="along a side; a cell has six tetrahedra")
    parser.add_argument("--ccx-solvers", nargs="+", choices=CCX_SOLVERS, default=CCX_SOLVERS, help="those to try")
    parser.add_argument("--repeats", type=positive, default=3, help="timings of each row")
    parser.add_argument("--json", type=Path, help="a file for the result")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        try:
            benchmark(arguments, Path(folder))
        except ProgramFailed as failure:
            sys.exit(f"calculix.py: {failure}")


if __name__ == "__main__":
    main()
