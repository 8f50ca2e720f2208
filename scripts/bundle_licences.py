"""Gives an unpacked wheel the licences of all that it bundles. Usage: bundle_licences.py FOLDER

It fails at a library whose licence has not been checked. That takes a person, since a Debian package's copyright file
also covers programs and examples, which are often under the GPL where the library is not.
With --check-cuda in place of the folder, it only fails if the CUDA toolkit's licence is not to be found.
"""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# By source package. None may be under the plain GPL.
CHECKED_LIBRARIES = {
    "bzip2": "bzip2-1.0.6",
    "double-conversion": "BSD-3-Clause",
    "expat": "MIT",
    "fmtlib": "MIT",
    "gcc": "GPL-3.0-or-later WITH GCC-exception-3.1",
    "libevent": "BSD-3-Clause",
    "libpng1.6": "Libpng",
    "lz4": "BSD-2-Clause",
    "metis": "Apache-2.0 AND LGPL-2.1-or-later",
    "nifticlib": "public domain",
    "onetbb": "Apache-2.0",
    "teem": "LGPL-2.1-or-later",
    "tinyobjloader": "MIT",
    "tomlplusplus": "MIT",
    "vtk9": "BSD-3-Clause",
    "xxhash": "BSD-2-Clause",
    "xz-utils": "public domain, or 0BSD",
}
# These are compiled into tetfem's own files, so no library shows them.
COMPILED_IN = {
    "libcli11-dev": "BSD-3-Clause",
    "libjs-chart.js": "MIT",
    "libjs-three": "MIT",
    "libutfcpp-dev": "BSL-1.0",
    "nlohmann-json3-dev": "MIT",
}
COMMON = Path("/usr/share/common-licenses")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout.strip()


def source_of(package: str) -> str:
    return output_of("dpkg-query", "--show", "--showformat=${source:Package} ${source:Version}", package)


def bundled_packages(wheel: Path) -> dict[str, str]:
    """The Debian packages from which auditwheel took libraries, with their licences."""
    found = {}
    for library in wheel.glob("*.libs/*"):
        name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)  # the hash that auditwheel adds
        package = output_of("dpkg-query", "--search", f"*/{name}").partition(": ")[0]
        if not package:
            raise SystemExit(f"{name} comes from no Debian package, so its licence is unknown")
        source = re.sub(r"-\d+$", "", source_of(package).split()[0])
        if source not in CHECKED_LIBRARIES:
            raise SystemExit(f"Check the licence of {name}, and add {source} to {__file__}")
        found[package] = CHECKED_LIBRARIES[source]
    return found


def cuda_licence() -> Path:
    if named := os.environ.get("TETFEM_CUDA_LICENCE"):
        if not Path(named).is_file():
            raise SystemExit(f"TETFEM_CUDA_LICENCE names {named}, which is no file")
        return Path(named)
    nvcc = os.environ.get("CUDACXX") or shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    toolkit = Path(nvcc).resolve().parent.parent
    for found in *toolkit.glob("EULA.txt"), *Path("/usr/share/doc").glob("cuda-cudart*/copyright"):
        return found
    raise SystemExit(
        "A wheel for GPUs holds the CUDA runtime, and no toolkit's licence was found. Name its file in "
        "TETFEM_CUDA_LICENCE, or set TETFEM_CUDA=OFF"
    )


def notices(wheel: Path) -> Iterator[tuple[str, str, str]]:
    """For each part its name, what it is, and its licence's text."""
    for package, licence in sorted((bundled_packages(wheel) | COMPILED_IN).items()):
        name = package.partition(":")[0]
        text = Path("/usr/share/doc", name, "copyright").read_text()
        yield name, f"{licence}; from the source package {source_of(package)}", text
    nanobind = importlib.metadata.distribution("nanobind")
    texts = [file.read_text() for file in nanobind.files or () if file.name == "LICENSE"]
    yield "nanobind", f"BSD-3-Clause AND MIT; version {nanobind.version}", "\n".join(texts)
    if b"cudaErrorNoDevice" in (wheel / "tetfem/lib/libtetfem_core.so").read_bytes():
        yield "cuda", "NVIDIA's licence of the CUDA toolkit", cuda_licence().read_text(errors="replace")


def main(wheel: Path) -> None:
    (metadata,) = wheel.glob("*.dist-info")
    folder = metadata / "licenses/bundled"
    folder.mkdir(parents=True)
    system = re.findall(r'(?m)^PRETTY_NAME="(.*)"', Path("/etc/os-release").read_text())[0]
    index = [f"This wheel bundles these works. The source packages are those of {system}.\n"]
    for name, summary, text in notices(wheel):
        index.append(f"{name}: {summary}")
        (folder / f"{name}.txt").write_text(text)
        # Debian's copyright files leave out the texts that are in this folder.
        for common in COMMON.iterdir():
            if re.search(rf"{re.escape(str(common))}(?![\w-])", text):
                shutil.copyfile(common, folder / f"common-{common.name}.txt")
    (folder / "README.txt").write_text("\n".join(index) + "\n")


if __name__ == "__main__":
    if sys.argv[1] == "--check-cuda":
        cuda_licence()
    else:
        main(Path(sys.argv[1]))
