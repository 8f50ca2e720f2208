"""How a simulation or a batch runs."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY
from typing import Any, Literal, TypeAlias, cast

from ._arguments import integer
from ._errors import InputError
from ._records import CheckedRecord
from ._results import Precision

Assembly: TypeAlias = Literal["auto", "atomic", "colored", "gather"]
Layout: TypeAlias = Literal["auto", "flat", "tiled"]

LEGACY_DEFAULT_STREAM = 1  # CUDA's handle for it. To the library, 0 means a new stream.


class Options(CheckedRecord):
    """How a simulation runs, as `Simulation.options` reports it."""

    _: KW_ONLY
    device: Literal["auto", "cpu", "cuda"]
    gpu: int
    assembly: Assembly
    layout: Layout
    precision: Precision
    threads: int


def stream_handle(stream: object) -> int:
    if stream is None:
        return 0
    handle = integer(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)), "stream")
    if handle < 0:
        raise InputError(f"stream must be the handle of a CUDA stream, not {handle}")
    return handle or LEGACY_DEFAULT_STREAM


def options_of(device: str, assembly: Assembly, layout: Layout, precision: Precision, threads: int) -> Options:
    named = re.fullmatch(r"auto|cpu|cuda(?::([0-9]+))?", str(device))
    if not named:
        raise InputError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    return Options(
        device=cast(Any, named[0].split(":")[0]),
        gpu=int(named[1] or 0),
        assembly=assembly,
        layout=layout,
        precision=precision,
        threads=threads,
    )
