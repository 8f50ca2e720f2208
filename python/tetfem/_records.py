"""The base of the plain, immutable types. Their annotations say how each field is checked and stored."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType, NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, Union, cast, dataclass_transform, get_args, get_origin

from numpy.typing import NDArray

from . import _arguments as arguments
from ._arguments import Check
from ._errors import InputError

T = TypeVar("T")
Vector: TypeAlias = Annotated[Sequence[float] | NDArray[Any], arguments.vector]

_CLASSES: dict[str, type] = {}
_PLAIN_CHECKS: dict[Any, Check[Any]] = {float: arguments.number, int: arguments.integer, Path: arguments.file_path}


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
    return MappingProxyType({key: check(value, f"{name}[{key!r}]") for key, value in values.items()})


@functools.cache
def _checks(kind: Any) -> list[tuple[str, Check[Any]]]:
    return [(field.name, check_for(field.type)) for field in dataclasses.fields(kind)]


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(dataclasses.field,))
class Record:
    """A frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, eq=False, init="__init__" not in vars(cls))(cls)
        _CLASSES.setdefault(cls.__name__, cls)


class CheckedRecord(Record):
    """One that users make. It keeps copies: tuples for lists, and read-only arrays and dicts."""

    def __post_init__(self) -> None:
        for name, check in _checks(type(self)):  # type: ignore[arg-type]
            vars(self)[name] = check(getattr(self, name), f"{type(self).__name__}.{name}")

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {name: dict(value) if isinstance(value, Mapping) else value for name, value in vars(self).items()}
        return functools.partial(type(self), **fields), ()


def revive(value: Any) -> Any:
    """Makes records of what the extension module returns, in which each is a tuple (class name, fields)."""
    if type(value) is tuple:
        kind, fields = value
        return _CLASSES[kind](**{name: revive(field) for name, field in fields.items()})
    return tuple(map(revive, value)) if type(value) is list else value
