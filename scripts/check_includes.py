#!/usr/bin/env python3
"""Checks the #include lines of the named files against the table in docs/architecture.md. Run it from the root."""

import os
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

TABLE = Path("docs/architecture.md")
PUBLIC = "include/"
# These look inside everything, and no folder of the table uses them.
INSPECTORS = ("tests/", "benchmarks/", "fuzz/")
# A library, its headers, and the starts of the paths that may include them.
CONFINED = (
    ("VTK", r"vtk", ("io/", "tests/io/formats/")),
    ("MPI", r"mpi[-.]", ("ranks/",)),
    ("METIS", r"metis", ("mesh/",)),
    ("CUDA", r"cuda|cub/|thrust/|nvtx|cooperative_groups", ("gpu/", "coloring/", "kernels/", *INSPECTORS)),
)


def row_of(path: str, rows: Collection[str]) -> str | None:
    """The longest row that holds the path. In a folder that is split into rows, each subfolder needs one."""
    holding = [row for row in rows if path.startswith(row)]
    if not holding:
        return None
    row = max(holding, key=len)
    is_split = any(other != row and other.startswith(row) for other in rows)
    return None if is_split and "/" in path.removeprefix(row) else row


def read_rules(text: str) -> dict[str, set[str]]:
    """For each row's folder, the rows and single headers that it may include."""
    table = re.findall(r"(?m)^\| `((?:\w+/)+)` \|.*\|(.*)\|$", text)
    rules: dict[str, set[str]] = {}
    for folder, uses in table:
        allowed = {folder}
        for name in re.findall(r"`(.+?)`", uses):
            is_header = bool(Path(name).suffix)
            if is_header:
                used = [row_of(name, dict(table))]
            else:
                used = [row for row, _ in table if row.startswith(f"{name.rstrip('/')}/")]
            if not used or not all(row in rules for row in used):
                raise SystemExit(f"{TABLE}: {folder} uses {name}, which is not in a row above it")
            allowed |= {name} if is_header else {each for row in used if row for each in rules[row]}
        rules[folder] = allowed
    return rules


def find_own(header: str, source: Path) -> str | None:
    """The path from the root, if the header is one of the project's."""
    places = (os.path.normpath(Path(folder, header)) for folder in (source.parent, ".", PUBLIC))
    return next((place for place in places if Path(place).is_file()), None)


def violations(source: Path, rules: dict[str, set[str]]) -> Iterator[str]:
    name = source.as_posix()
    folder = row_of(name, rules)
    if folder is None and not name.startswith(INSPECTORS):
        yield f"{name}: {source.parent.as_posix()}/ has no row in {TABLE}"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if not (found := re.match(r'\s*#\s*include\s*[<"](.+?)[>"]', line)):
            continue
        if own := find_own(found[1], source):
            if folder and not own.startswith(PUBLIC) and rules[folder].isdisjoint({own, row_of(own, rules)}):
                yield f"{name}:{number}: {folder} may not use {own}; see {TABLE}"
            continue
        for library, headers, users in CONFINED:
            if re.match(headers, found[1]) and not name.startswith(users):
                yield f"{name}:{number}: {library} is only for {', '.join(users)}"


if __name__ == "__main__":
    table = read_rules(TABLE.read_text())
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in violations(Path(name), table)) or 0)
