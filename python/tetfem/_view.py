"""The live view."""

from __future__ import annotations

import threading
import weakref
from typing import Self

from . import _arguments as arguments
from . import _native
from ._files import Scene
from ._mesh import Mesh
from ._model import fitted_setup
from ._options import Assembly, Layout, options_of
from ._results import Precision
from ._setup import Setup


class View:
    """Runs a scene, or a mesh with a set-up, in real time, and serves a page on 127.0.0.1 that shows and steers it.

    It runs on threads that never need the GIL, until `close`, the end of a `with` block, or its own deletion.
    Port 0 takes any that is free. The other keywords are those of `Simulation`.
    """

    def __init__(
        self,
        problem: Scene | Mesh,
        setup: Setup | None = None,
        *,
        port: int = 0,
        device: str = "auto",
        assembly: Assembly = "auto",
        layout: Layout = "auto",
        precision: Precision = "float",
        threads: int = 0,
    ) -> None:
        if isinstance(problem, Scene):
            mesh, setup, title = problem.mesh, problem.setup if setup is None else setup, problem.path.name
        else:
            mesh, title = arguments.instance(problem, "problem", Mesh), "Simulation"
        fitted = fitted_setup(arguments.instance(setup, "setup", Setup), mesh)
        options = options_of(device, assembly, layout, precision, threads)
        self._native = _native.open_view(mesh, fitted, options, arguments.integer(port, "port", bits=32), title)
        self._closed = threading.Event()
        weakref.finalize(self, self._native.close)  # at exit too, before CUDA shuts down

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def address(self) -> str:
        """Of the page. Whoever has it, and can reach this machine's 127.0.0.1, can steer the simulation."""
        return self._native.address()

    def wait(self) -> None:
        """Until Ctrl-C, or until another thread calls `close`."""
        try:
            self._closed.wait()
        except KeyboardInterrupt:
            self.close()

    def close(self) -> None:
        """Stops the simulation and the server."""
        self._native.close()
        self._closed.set()
