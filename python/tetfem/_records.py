"""The base of the plain, immutable types. Their annotations say how each field is checked and stored."""

import dataclasses
import functools
import inspect
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NoReturn,
    TypeAlias,
    TypeVar,
    Union,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from ._arguments import Check
from ._errors import InputError

T = TypeVar("T")
Vector: TypeAlias = Annotated[Sequence[float] | NDArray[Any], arguments.vector]

_CLASSES: dict[str, type] = {}
_PLAIN_CHECKS: dict[Any, Check[Any]] = {
    bool: arguments.flag,
    float: arguments.number,
    int: arguments.integer,
    Path: arguments.file_path,
}


class FrozenDict(dict[str, T]):
    """Unlike a `MappingProxyType`, it can be copied and pickled."""

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("this dict is read-only; dataclasses.replace makes a changed copy of its owner")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


def check_for(annotation: Any) -> Check[Any]:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return cast(Check[Any], parts[1])
    if origin is Literal:
        return functools.partial(arguments.choice, choices=parts)
    if origin in (Union, UnionType) and parts[1:] == (NoneType,):
        check = check_for(parts[0])
        return lambda value, name: None if value is None else check(value, name)
    if origin is Sequence:
        return functools.partial(_items, check=check_for(parts[0]))
    if origin is Mapping:
        return functools.partial(_named_items, check=check_for(parts[1]))
    return _PLAIN_CHECKS.get(annotation) or functools.partial(arguments.instance, kind=annotation)


def _items(values: Any, name: str, check: Check[T]) -> tuple[T, ...]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, not {type(values).__name__}")
    return tuple(check(value, f"{name}[{index}]") for index, value in enumerate(values))


def _named_items(values: Any, name: str, check: Check[T]) -> Mapping[str, T]:
    if not isinstance(values, Mapping) or not all(isinstance(key, str) for key in values):
        raise InputError(f"{name} must be a dict whose keys are strings")
    return FrozenDict({key: check(value, f"{name}[{key!r}]") for key, value in values.items()})


@functools.cache
def _checks(kind: Any) -> list[tuple[str, Check[Any]]]:
    hints = get_type_hints(kind, include_extras=True)
    return [(field.name, check_for(hints[field.name])) for field in dataclasses.fields(kind)]


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(_same(first[key], second[key]) for key in first)
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    return np.array_equal(first, second)


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
class Record:
    """A frozen dataclass that compares by value, arrays too."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False, init="__init__" not in vars(cls))(cls)
        # Signatures keep the short text for help(). Its names are those of a module that `__module__` will hide.
        cls.__annotations__ = inspect.get_annotations(cls, eval_str=True)
        _CLASSES.setdefault(cls.__name__, cls)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and _same(vars(self), vars(other))


class CheckedRecord(Record):
    """One that users make. It keeps copies: tuples for lists, and read-only arrays and dicts."""

    def __post_init__(self) -> None:
        for name, check in _checks(type(self)):  # type: ignore[arg-type]
            vars(self)[name] = check(getattr(self, name), f"{type(self).__name__}.{name}")

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **vars(self)), ()  # unpickled arrays would be writable


def revive(value: Any) -> Any:
    """Makes records of what the extension module returns, in which each is a tuple (class name, fields)."""
    if type(value) is tuple:
        kind, fields = value
        return _CLASSES[kind](**{name: revive(field) for name, field in fields.items()})
    return tuple(map(revive, value)) if type(value) is list else value
