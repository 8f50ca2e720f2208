"""Runs fem_solve_mpi, which lies beside fem_solve, under Open MPI's launcher."""

import base64
import json
import os
import struct
import subprocess
import zlib
from xml.etree import ElementTree

from cli_support import PROGRAM, Case

MPI_PROGRAM = f"{PROGRAM}_mpi"
LAUNCHER = ("mpirun", "--oversubscribe", "--bind-to", "none")
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",  # with the next: shared memory alone, and no search for networks
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI's own
} | dict(os.environ)


def numbers_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [x for item in value for x in numbers_in(item)] if isinstance(value, list | tuple) else [value]


def arrays_in(path):
    """The arrays of a compressed .vtu, as lists of rows."""
    arrays = {}
    for array in ElementTree.parse(path).iter("DataArray"):
        text = array.text.strip()
        (blocks,) = struct.unpack_from("<Q", base64.b64decode(text[:12]))
        header_end = (8 * (3 + blocks) + 2) // 3 * 4
        packed, data = base64.b64decode(text[header_end:]), b""
        for size in struct.unpack(f"<{3 + blocks}Q", base64.b64decode(text[:header_end]))[3:]:
            data, packed = data + zlib.decompress(packed[:size]), packed[size:]
        kind = {"Float32": "f", "Float64": "d", "Int32": "i", "Int64": "q", "UInt8": "B"}[array.get("type")]
        arrays[array.get("Name")] = list(struct.iter_unpack(f"<{array.get('NumberOfComponents', 1)}{kind}", data))
    return arrays


class RanksCase(Case):
    def launch(self, *words):
        process = subprocess.Popen(
            [*LAUNCHER, *map(str, words)],
            cwd=self.folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.terminate)
        return process

    def ended(self, process, status=0):
        """Returns what it printed, and its lines of complaint."""
        output, errors = process.communicate(timeout=250)
        self.assertEqual(process.returncode, status, errors)
        return output, [line for line in errors.splitlines() if line.startswith("fem_solve:")]

    def on_ranks(self, ranks, *arguments, status=0):
        """Returns the summary. 0 ranks means fem_solve itself."""
        if ranks == 0:
            return self.summary(*arguments, status=status)
        self.ended(self.launch("-n", ranks, MPI_PROGRAM, *arguments, "--summary", "summary.json"), status)
        return json.loads((self.folder / "summary.json").read_text())

    def assert_close(self, got, wanted, within, note=None):
        got, wanted = numbers_in(got), numbers_in(wanted)
        error = max(abs(a - b) for a, b in zip(got, wanted, strict=True))
        self.assertLessEqual(error, within * max(map(abs, wanted)), note)
