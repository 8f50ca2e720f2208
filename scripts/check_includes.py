#!/usr/bin/env python3
"""Checks the #include lines of the named files against the table in docs/architecture.md. Run it from the root."""

import os
import re
import sys
from collections.abc import Iterator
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


def read_rules(text: str) -> dict[str, set[str]]:
    """For each folder, the folders and single headers that it may include."""
    rules: dict[str, set[str]] = {}
    for folder, uses in re.findall(r"(?m)^\| `(\w+/)[\w/]*` \|.*\|(.*)\|$", text):
        allowed = {folder, PUBLIC}
        for name in re.findall(r"`(.+?)`", uses):
            used, _, header = name.partition("/")
            if f"{used}/" not in rules:
                raise SystemExit(f"{TABLE}: {folder} uses {name}, which is not in a row above it")
            allowed |= {name} if header else rules[f"{used}/"]
        rules[folder] = allowed
    return rules


def find_own(header: str, source: Path) -> str | None:
    """The path from the root, if the header is one of the project's."""
    places = (os.path.normpath(Path(folder, header)) for folder in (source.parent, ".", PUBLIC))
    return next((place for place in places if Path(place).is_file()), None)


def violations(source: Path, rules: dict[str, set[str]]) -> Iterator[str]:
    name, folder = source.as_posix(), f"{source.parts[0]}/"
    if folder not in rules and folder not in INSPECTORS:
        yield f"{name}: {folder} has no row in {TABLE}"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if not (found := re.match(r'\s*#\s*include\s*[<"](.+?)[>"]', line)):
            continue
        if own := find_own(found[1], source):
            if folder in rules and not own.startswith(tuple(rules[folder])):
                yield f"{name}:{number}: {folder} may not use {own}; see {TABLE}"
            continue
        for library, headers, users in CONFINED:
            if re.match(headers, found[1]) and not name.startswith(users):
                yield f"{name}:{number}: {library} is only for {', '.join(users)}"


if __name__ == "__main__":
    table = read_rules(TABLE.read_text())
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in violations(Path(name), table)) or 0)
