"""Checks of what users pass. Each takes the value and its name, and returns what the extension module accepts."""

import numbers
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError

T = TypeVar("T")
Check: TypeAlias = Callable[[Any, str], T]
Floats: TypeAlias = NDArray[np.float64]
PathLike: TypeAlias = str | os.PathLike[str]

_MOST_REPEATS = 8  # a longer list of just one or two values is no list of indices


class DLPackArray(Protocol):
    """An array that `numpy.from_dlpack`, `torch.from_dlpack` and `cupy.from_dlpack` take."""

    def __dlpack__(self, /, *, stream: None = None) -> Any: ...
    def __dlpack_device__(self, /) -> tuple[int, int]: ...


AnyArray: TypeAlias = ArrayLike | DLPackArray


def instance(value: object, name: str, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
    return value


def choice(value: object, name: str, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def flag(value: object, name: str) -> bool:
    return bool(value) if isinstance(value, np.bool_) else instance(value, name, bool)


def number(value: Any, name: str) -> float:
    try:
        return float(value if isinstance(value, numbers.Real) else floats()(value, name))
    except OverflowError:
        raise InputError(f"{name} is out of range") from None


def integer(value: Any, name: str, bits: int = 64) -> int:
    try:
        whole = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be an integer, not {value!r}") from None
    if whole.bit_length() >= bits:
        raise InputError(f"{name} is out of range: {whole}")
    return whole


def file_path(value: Any, name: str = "path") -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in os.fsdecode(value):
        raise InputError(f"{name} must be a file's path, not {value!r}")
    return Path(os.fsdecode(value))


def _copy_from_device(value: Any) -> NDArray[Any]:
    try:
        return np.from_dlpack(value, device="cpu")
    except TypeError:
        # Without `dl_device`, as in PyTorch 2.8, only the library's own method leaves the device.
        for method in "cpu", "get":
            if hasattr(value, method):
                return np.from_dlpack(getattr(value, method)())
        if hasattr(value, "__array__"):
            return np.asarray(value)
        raise


def host_array(value: Any, name: str) -> NDArray[Any]:
    """Copies an array that lies on a GPU."""
    try:
        if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
            on_host = value.__dlpack_device__()[0] == 1
            return np.from_dlpack(value) if on_host else _copy_from_device(value)
        return np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} cannot be read as an array: {error}") from error


def shaped(array: NDArray[Any], name: str, shape: Sequence[int | None]) -> NDArray[Any]:
    """In `shape`, None is any length."""
    if array.shape == (0,) and shape and shape[0] is None:
        return array.reshape([size or 0 for size in shape])
    if array.ndim != len(shape) or any(want not in (None, size) for want, size in zip(shape, array.shape, strict=True)):
        wanted = str(tuple(shape)).replace("None", "n")
        raise InputError(f"{name} must have the shape {wanted}, not {array.shape}")
    return array


def frozen_copy(array: NDArray[Any], dtype: type[np.generic]) -> NDArray[Any]:
    copy = np.array(array, dtype, order="C")
    copy.setflags(write=False)
    return copy


def floats(*shape: int | None) -> Check[Floats]:
    def check(value: Any, name: str) -> Floats:
        array = host_array(value, name)
        if array.dtype.kind not in "fiu":
            raise InputError(f"{name} must hold real numbers, not {array.dtype}")
        return frozen_copy(shaped(array, name, shape), np.float64)

    return check


def indices(*shape: int | None) -> Check[NDArray[np.int32]]:
    def check(value: Any, name: str) -> NDArray[np.int32]:
        array = shaped(host_array(value, name), name, shape)
        if array.size > 0 and array.dtype.kind not in "iu":
            raise InputError(f"{name} must hold integers, not {array.dtype}")
        require_below(array, name, 2**31)
        return frozen_copy(array, np.int32)

    return check


def require_below(array: NDArray[Any], name: str, count: int) -> None:
    for index in (int(array.min()), int(array.max())) if array.size > 0 else ():
        if not 0 <= index < count:
            raise InputError(f"{name} has the index {index}, which is not from 0 to {count - 1}")


def selection(value: Any, name: str) -> NDArray[Any]:
    """Indices, or a mask, which stays one until there is a mesh to check its length against."""
    array = shaped(host_array(value, name), name, [None])
    return frozen_copy(array, np.bool_) if array.dtype == bool else indices(None)(array, name)


def chosen_indices(chosen: NDArray[Any], name: str, count: int, kind: str) -> NDArray[Any]:
    """From indices, or from a mask over `count` items: of booleans, or of 0 and 1 where those cannot be indices."""
    if chosen.dtype != bool:
        low, high = (int(chosen.min()), int(chosen.max())) if chosen.size > 0 else (0, 0)
        could_be_indices = high < count and len(chosen) <= high - low + 1
        if len(chosen) == count and high <= 1 and not could_be_indices:
            return np.flatnonzero(chosen)
        if len(chosen) <= _MOST_REPEATS or not np.all((chosen == low) | (chosen == high)):
            return chosen
        if high > 1:
            values = " and ".join(map(str, sorted({low, high})))
            raise InputError(f"{name} has {len(chosen)} entries, but only {values}; give a mask as booleans")
    if len(chosen) != count:
        raise InputError(f"{name} has a mask of {len(chosen)} for {count} {kind}")
    return np.flatnonzero(chosen)


def position_of(key: int | str, names: Sequence[str], kind: str) -> int:
    """Of an item of the set-up, given by position or by name."""
    if not isinstance(key, str):
        return integer(key, kind, bits=32)
    if names.count(key) != 1:
        raise InputError(f"{names.count(key)} {kind}s are named {key!r}; the names are {list(names)}")
    return names.index(key)


def load_value(value: Any, name: str = "value") -> Floats:
    """A number or a vector, as a flat array."""
    return floats(None)(np.atleast_1d(host_array(value, name)), name)


def constants(given: Mapping[str, Any]) -> dict[str, Floats]:
    """Of a material."""
    return {name: load_value(value, name) for name, value in given.items()}


vector = floats(3)
vectors = floats(None, 3)
