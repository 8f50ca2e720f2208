"""The columns of a history, as readings of `Measurements`."""

import dataclasses

import numpy as np

from ._arguments import Floats
from ._errors import InputError
from ._model import Model
from ._results import Measurements

# By the end of a column's name: the list of the set-up, that of the measurements, and the item's field.
_VECTORS = {
    "u": [("probes", "probes", "")],
    "r": [("probes", "probe_rotations", "")],
    "f": [("supports", "reactions", "force"), ("tools", "tools", "force")],
    "t": [("supports", "reactions", "torque"), ("tools", "tools", "torque")],
    "p": [("tools", "tools", "position")],
}
_NUMBERS = {
    "pressures": ("value", "volume_change"),
    "cables": ("length", "tension"),
    "springs": ("length", "tension"),
}
_WEIGHTS = {("probes", ""): "probes", ("reactions", "force"): "reactions", ("tools", "force"): "tool_forces"}


@dataclasses.dataclass(frozen=True)
class Column:
    items: str
    readings: str
    field: str
    index: int
    axis: int | None = None

    def read(self, measured: Measurements) -> float:
        item = getattr(measured, self.readings)[self.index]
        value = getattr(item, self.field) if self.field else item
        return float(value if self.axis is None else value[self.axis])

    def weights(self, model: Model) -> dict[str, Floats]:
        """The arguments with which `Simulation.gradient` differentiates it."""
        if (self.readings, self.field) not in _WEIGHTS:
            raise InputError(f"gradients do not go with the {self.field} of {self.readings}")
        weights = np.zeros((len(getattr(model.setup, self.items)), 3))
        weights[self.index, self.axis] = 1
        return {_WEIGHTS[self.readings, self.field]: weights}


def find_column(model: Model, name: str) -> Column:
    columns = {
        f"{item.name}_{letter}{'xyz'[axis]}": Column(items, readings, field, index, axis)
        for letter, places in _VECTORS.items()
        for items, readings, field in places
        for index, item in enumerate(getattr(model.setup, items))
        for axis in range(3)
    } | {
        f"{item.name}_{field}": Column(items, items, field, index)
        for items, fields in _NUMBERS.items()
        for index, item in enumerate(getattr(model.setup, items))
        for field in fields
        if item.name
    }
    if name not in columns:
        raise InputError(f"the model has no column {name!r}; it has {', '.join(columns) or 'none'}")
    return columns[name]
