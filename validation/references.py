"""Measure the errors against the cases in tests/references."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from solving import ROOT, TIGHT, Table, read_columns, solve_file, vectors_in
from tables import print_table


def relative_error(computed: list[float], expected: list[float]) -> str:
    return f"{math.dist(computed, expected) / math.hypot(*expected):.0e}" if expected else ""


def errors(folder: Path, run: Table, options: Sequence[str]) -> tuple[str, str]:
    """Of the displacements, and of the reactions if the case lists any."""
    result = solve_file(folder / run["scene"], options)
    forces = [x for name in run["reactions"] for x in result.summary["reactions"][name]]
    return (
        relative_error(result.displacements, vectors_in(read_columns(folder / run["displacements"]))),
        relative_error(forces, [x for force in run["reactions"].values() for x in force]),
    )


def report() -> None:
    rows = []
    for listing in sorted(ROOT.glob("tests/references/*/runs.json")):
        for run in json.loads(listing.read_text()):
            row = {"Case": f"{listing.parent.name}/{run['scene']}"}
            row["Displacements"], row["Reactions"] = errors(listing.parent, run, ())
            row["Displacements, double"], row["Reactions, double"] = errors(listing.parent, run, TIGHT)
            rows.append(row)
    print_table(rows)
