"""Runs clang-tidy on C and C++ files, as a build compiles them. Usage: tidy.py BUILD_FOLDER FILE...

Most of clang-tidy's time goes on headers, so the files of a unity build are checked together. They are joined into one
text, since some checks pass over included files, and findings are then traced back to their own files and lines.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIG = Path(__file__).resolve().parent.parent / ".clang-tidy"
# Before version 22, the checks also walk through the system's headers, which takes most of their time.
TIDY = ["clang-tidy-22", "--quiet", f"--config-file={CONFIG}"]
TIDY += ["--extra-arg=-Qunused-arguments"]  # GCC's --param
TIDY += ["--extra-arg=-U__DEPRECATED"]  # GCC 12's own stable_sort calls what it deprecates. GCC reports our uses.
# Not redundant: without its {}, GCC warns of each designated initializer that leaves the member out.
EMPTY_DEFAULT = re.compile(r".*\[readability-redundant-member-init\]\n.*\w\{\};.*\n(?: +\|.*\n)*")


def sources_of(compiled: Path) -> list[Path]:
    if compiled.parent.name != "Unity":
        return [compiled.resolve()]
    return [Path(name).resolve() for name in re.findall(r'^#include "(.*)"', compiled.read_text(), re.MULTILINE)]


def tidy(database: Path, file: Path) -> tuple[bool, str]:
    """Returns whether the file is clean, and the findings."""
    command = [*TIDY, "-p", str(database), str(file)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    findings = EMPTY_DEFAULT.sub("", re.sub(r"(?m)^.* generated\.\n", "", done.stdout))
    return done.returncode == 0 and not findings, findings


def tidy_joined(entry: dict[str, str], folder: Path) -> tuple[bool, str]:
    lines = [
        (f"{source}:{number}", line)
        for source in sources_of(Path(entry["file"]))
        for number, line in enumerate(source.read_text().splitlines(), 1)
    ]
    joined = folder / ("joined.c" if entry["file"].endswith(".c") else "joined.cpp")
    folder.mkdir(parents=True, exist_ok=True)
    joined.write_text("".join(f"{line}\n" for _, line in lines))
    command = entry["command"].replace(entry["file"], str(joined))
    (folder / "compile_commands.json").write_text(json.dumps([entry | {"command": command, "file": str(joined)}]))
    clean, findings = tidy(folder, joined)
    return clean, re.sub(re.escape(str(joined)) + r":(\d+)", lambda found: lines[int(found[1]) - 1][0], findings)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    wanted = {Path(name).resolve() for name in sys.argv[2:]}
    left = set(wanted)
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)) as pool:
        jobs = []
        for index, entry in enumerate(json.loads((build / "compile_commands.json").read_text())):
            sources = sources_of(Path(entry["file"]))
            if wanted.intersection(sources):
                jobs.append(pool.submit(tidy_joined, entry, build / "tidy" / str(index)))
                left.difference_update(sources)
        # For a file that the build leaves out, clang-tidy borrows the flags of a neighbour.
        jobs += [pool.submit(tidy, build, file) for file in sorted(left)]
        for job in jobs:
            print(job.result()[1], end="", flush=True)
    return 0 if all(job.result()[0] for job in jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
