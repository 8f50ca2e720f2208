"""Many scenes of one model on one device."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias, cast, get_args

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _native
from ._arguments import AnyArray, DLPackArray, Floats, integer, number
from ._errors import InputError
from ._model import Model
from ._options import LEGACY_DEFAULT_STREAM, Options, options_of, stream_handle
from ._records import revive
from ._results import Precision

BatchField: TypeAlias = Literal[
    "displacement",
    "velocity",
    "probes",
    "wrenches",
    "tool_positions",
    "tool_rotations",
    "pressures",
    "cables",
    "springs",
    "time",
    "steps",
    "inverted_elements",
]

_DLPACK_CUDA = 2
_NO_ORDER = -1  # DLPack's stream for a consumer that orders things itself


class _OnStream:
    """An array that a batch's stream may still be filling. A consumer on another stream has to wait for that."""

    def __init__(self, array: DLPackArray, batch: _native.Batch, stream: int) -> None:
        self._array, self._batch, self._stream = array, batch, stream

    def __dlpack__(self, /, *, stream: int | None = None, **options: Any) -> Any:
        if (stream or LEGACY_DEFAULT_STREAM) not in (self._stream, _NO_ORDER):
            self._batch.wait()
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return self._array.__dlpack_device__()


class Batch:
    """Many scenes of one model of explicit dynamics, each with its own state, time step, materials and commands.

    Every array has the scenes as its first axis. On a GPU, calls put their work on `stream`, by default CUDA's default
    stream, and return at once. `contact_room` is a factor on the number of contacts that a scene can have.
    """

    def __init__(
        self,
        model: Model,
        count: int,
        *,
        device: str = "auto",
        precision: Precision = "float",
        threads: int = 0,
        stream: object = None,
        contact_room: float = 1,
    ) -> None:
        self._model = arguments.instance(model, "model", Model)
        self._count = integer(count, "count", bits=32)
        self._stream = stream_handle(stream) or LEGACY_DEFAULT_STREAM
        options = options_of(device, "auto", "auto", precision, threads)
        room = number(contact_room, "contact_room")
        self._native = _native.start_batch(model._native, self._count, options, room, self._stream, stream)
        self._on_gpu = self.options.device == "cuda"

    def __len__(self) -> int:
        return self._count

    @property
    def model(self) -> Model:
        """The problem that each scene starts from."""
        return self._model

    @property
    def options(self) -> Options:
        """Those in force, with nothing left "auto"."""
        return cast(Options, revive(self._native.options()))

    @property
    def device_bytes(self) -> int:
        """All that it has taken of the device's memory so far."""
        return self._native.device_bytes()

    def advance(self, seconds: float) -> None:
        """Each running scene takes as many steps as its stability needs. `statuses` says which have stopped."""
        self._native.advance(number(seconds, "seconds"))

    def reset(self, mask: AnyArray | None = None) -> None:
        """The scenes that the mask picks, or else all, go back to the start. They keep their materials."""
        self._native.reset(self._rows(mask, "mask", np.bool_))

    def move_tool(self, tool: int | str, positions: AnyArray, *, orientations: AnyArray | None = None) -> None:
        """[scenes][3], m, and quaternions as [scenes][4]. Each gets there at a steady rate over the next `advance`."""
        index = self._model._position(tool, "tool")
        self._native.move_tool(index, self._rows(positions, "positions"), self._rows(orientations, "orientations"))

    def move_support(self, support: int | str, displacements: AnyArray, *, degrees: AnyArray | None = None) -> None:
        """As `move_tool`. `degrees` is for a support that has a rotation."""
        index = self._model._position(support, "support")
        self._native.move_support(index, self._rows(displacements, "displacements"), self._rows(degrees, "degrees"))

    def set_load(self, key: str, values: AnyArray) -> None:
        """As `Simulation.set_load`, with a number or a vector for each scene."""
        self._native.set_load(arguments.instance(key, "key", str), self._rows(values, "values"))

    def set_material(self, material: int | str, *, mask: AnyArray | None = None, **constants: AnyArray) -> None:
        """As `Simulation.set_material`, with one number or a row for each scene. Only those in `mask` change."""
        given = {name: arguments.host_array(values, name) for name, values in constants.items()}
        rows = {name: np.full(self._count, values) if values.ndim == 0 else values for name, values in given.items()}
        for name, values in rows.items():
            arguments.shaped(values, name, (self._count, *values.shape[1:2]))
        picked = np.ones(self._count, bool) if mask is None else arguments.host_array(mask, "mask")
        scenes = np.flatnonzero(arguments.shaped(picked, "mask", [self._count])).astype(np.int32)
        changes = [arguments.constants({name: values[scene] for name, values in rows.items()}) for scene in scenes]
        self._native.set_material(self._model._position(material, "material"), scenes, changes)

    def displacements(self) -> Floats:
        """[scenes][nodes][3], m, on the host."""
        return self.read("displacement")

    def read(self, field: BatchField) -> Floats:
        """A copy of a field on the host."""
        return self._native.read(arguments.choice(field, "field", get_args(BatchField)))

    def statuses(self) -> NDArray[np.str_]:
        """For each scene "running", or why it has stopped: "diverged", "too_many_contacts" or "bad_command"."""
        return np.array(self._native.statuses())

    def device_array(self, field: BatchField | Literal["status"]) -> DLPackArray:
        """A field on the batch's device and in its precision, for `from_dlpack`. A "status" is 0 for a running scene.

        Each field has one array, which every call fills anew. A view of it keeps the batch alive.
        """
        array = self._native.device_array(arguments.choice(field, "field", (*get_args(BatchField), "status")))
        return _OnStream(array, self._native, self._stream) if self._on_gpu else array

    def _rows(self, value: Any, name: str, dtype: type[np.generic] = np.float64) -> object:
        if value is None:
            return None
        if self._on_gpu and hasattr(value, "__dlpack__") and value.__dlpack_device__()[0] == _DLPACK_CUDA:
            try:
                return value.__dlpack__(stream=self._stream)  # its producer makes our stream wait for it
            except (BufferError, RuntimeError) as error:
                raise InputError(f"{name} cannot be read as an array: {error}") from error
        array = arguments.host_array(value, name)
        if array.dtype.kind not in ("b" if dtype is np.bool_ else "fiu"):
            raise InputError(f"{name} must hold {'booleans' if dtype is np.bool_ else 'numbers'}, not {array.dtype}")
        return np.array(array, dtype, order="C", copy=None)
