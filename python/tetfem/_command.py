"""The fem_solve command, which hands the process over to the program in the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "fem_solve", ["fem_solve", *sys.argv[1:]])
