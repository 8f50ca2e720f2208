"""Times a program with the quickest of its settings that reach a given accuracy."""

import math
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

ACCURACY = 1e-4
INCREMENTS = (1, 2, 4, 8, 16, 32, 64)
LONGEST_REPEATED = 15.0  # s: a longer run is timed once


class ProgramFailed(Exception):
    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


@dataclass(frozen=True)
class Process:
    output: str
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Answer:
    process: Process
    iterations: int
    displacements: list[float]  # m, three for each node


@dataclass(frozen=True)
class Trial:
    settings: str
    run: Callable[[float], Answer]  # takes a time limit, s


@dataclass(frozen=True)
class Run:
    program: str
    settings: str
    seconds: float
    cpu_seconds: float
    iterations: int
    error: float | None  # None if it had no answer by then
    largest_displacement: float | None  # m


def execute(command: Sequence[str], folder: Path, limit: float, variables: Mapping[str, str]) -> Process:
    """Raises `subprocess.TimeoutExpired` after `limit` seconds."""
    before, start = os.times(), time.perf_counter()
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        check=False,
        timeout=limit if math.isfinite(limit) else None,
    )
    seconds, after = time.perf_counter() - start, os.times()
    if done.returncode != 0 or "*ERROR" in done.stdout:
        raise ProgramFailed((done.stderr.strip() or done.stdout.strip() or "no message").splitlines()[-1], seconds)
    cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return Process(done.stdout, seconds, cpu_seconds)


def print_heading(title: str) -> None:
    print(f"\n{title}\n{'':22} {'Seconds':>9} {'CPU s':>8} {'Iterations':>10} {'Error':>8} {'Largest, m':>11}")


def print_row(run: Run, note: str = "") -> None:
    if run.error is None:
        figures = f"{f'> {run.seconds:.1f}':>9} {'':40}"
    else:
        figures = f"{run.seconds:9.3f} {run.cpu_seconds:8.2f} {run.iterations:10} {run.error:8.1e}"
        figures += f" {run.largest_displacement:11.5g}"
    print(f"{run.program:22} {figures}  {run.settings}{note}", flush=True)


def measure(program: str, trial: Trial, reference: Sequence[float], limit: float) -> Run:
    try:
        answer = trial.run(limit)
    except subprocess.TimeoutExpired:
        return Run(program, f"{trial.settings}, stopped", limit, limit, 0, None, None)
    except ProgramFailed as failure:
        print(f"{program}: {failure}")
        return Run(program, f"{trial.settings}, failed", failure.seconds, failure.seconds, 0, None, None)
    values = answer.displacements
    error = math.dist(values, reference) / math.hypot(*reference)
    largest = max(math.hypot(*values[i : i + 3]) for i in range(0, len(values), 3))
    process = answer.process
    return Run(program, trial.settings, process.seconds, process.cpu_seconds, answer.iterations, error, largest)


def time_first_accurate(
    program: str, trials: Iterable[Trial], reference: Sequence[float], repeats: int, limit: float, retries: bool
) -> Run | None:
    """The median run of the first trial that is accurate, or that runs out of time. Give the cheapest first.

    Unless it `retries`, a trial that fails ends it too.
    """
    for trial in trials:
        run = measure(program, trial, reference, limit)
        print_row(run)
        if run.error is None and (run.seconds >= limit or not retries):
            return run
        if run.error is not None and run.error < ACCURACY:
            count = repeats if run.seconds < LONGEST_REPEATED else 1
            runs = [run, *(measure(program, trial, reference, math.inf) for _ in range(count - 1))]
            return replace(run, seconds=statistics.median_low(run.seconds for run in runs))
    return None


def time_peer(
    program: str, trial: Callable[[str, int, float], Trial], solvers: Sequence[str], repeats: int, adapts: bool
) -> list[Run]:
    """`trial` takes an equation solver, a count of load steps, and a factor on the program's limits.

    It finds the fewest load steps that converge. A later solver is stopped once it has taken longer than the quickest.
    A program that `adapts` its load steps does so for a count of 0, and that is tried too if one step will not do.
    """
    for increments in INCREMENTS:
        try:
            reference = trial(solvers[0], increments, 1e-3).run(math.inf).displacements
            break
        except ProgramFailed as failure:
            print(f"{program} failed in {increments} increments: {failure}", flush=True)
    else:
        return []
    runs: list[Run] = []
    for solver, count in product(solvers, (increments, 0) if adapts and increments > 1 else (increments,)):
        limit = min((run.seconds for run in runs if run.error is not None), default=math.inf)
        trials = (trial(solver, count, looseness) for looseness in (100.0, 10.0, 1.0, 0.1, 0.01))
        if run := time_first_accurate(program, trials, reference, repeats, limit, retries=True):
            runs.append(run)
    return runs
