"""tetfem's side of the benchmark."""

import json
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from peers.timing import Answer, ProgramFailed, Run, Trial, execute, time_first_accurate

# The other solvers are stopped after this many times the implicit one's time, kept within these bounds.
MOST_RATIO = 120
LEAST_LIMIT, MOST_LIMIT = 5.0, 90.0  # s


def solve(command: list[str], folder: Path, limit: float) -> Answer:
    process = execute([*command, "--output", "result.csv", "--summary", "summary.json"], folder, limit, {})
    rows = (folder / "result.csv").read_text().splitlines()[1:]
    steps = json.loads((folder / "summary.json").read_text())["steps"]
    return Answer(process, steps, [float(value) for row in rows for value in row.split(",")[1:]])


def time_tetfem(solver: str, scene: Path, folder: Path, devices: list[str], threads: int, repeats: int) -> list[Run]:
    """With its defaults and with each solver. A device that is not there is left out."""

    def trial(*options: str) -> Trial:
        command = [solver, str(scene), "--threads", str(threads), *options]
        return Trial(" ".join(options), partial(solve, command, folder))

    def trials(*options: str) -> Iterator[Trial]:
        yield trial(*options)
        yield from (trial(*options, "--tolerance", tolerance) for tolerance in ("1e-6", "1e-7", "1e-8"))

    reference = trial("--solver", "implicit", "--tolerance", "1e-7").run(math.inf).displacements
    runs: list[Run] = []
    for device in devices:
        try:
            trial("--device", device, "--steps", "1").run(math.inf)
        except ProgramFailed as failure:
            print(f"No rows for {device}: {failure}")
            continue
        limit = math.inf
        for name in ("implicit", "auto", "explicit"):
            options = ("--device", device, "--solver", name)
            program = f"tetfem {device} {name}"
            if run := time_first_accurate(program, trials(*options), reference, repeats, limit, retries=False):
                limit = min(limit, max(MOST_RATIO * run.seconds, LEAST_LIMIT), MOST_LIMIT)
                runs.append(run)
    return runs
