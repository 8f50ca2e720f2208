"""Sets what a gradient is taken by, under the gradient's keys."""

import collections
import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from ._arguments import AnyArray, number, vector
from ._errors import Error, InputError
from ._simulation import Simulation


class Unsolved(Error):
    """A run that had to give a result has not."""


def set_parameters(simulation: Simulation, values: Mapping[str, AnyArray]) -> None:
    materials: dict[int, dict[str, AnyArray]] = collections.defaultdict(dict)
    supports: dict[int, dict[str, Any]] = collections.defaultdict(dict)
    for key, value in values.items():
        if found := re.fullmatch(r"material\[(\d+)\]\.(\w+)", key):
            materials[int(found[1])][found[2]] = value
        elif found := re.fullmatch(r"support\[(\d+)\]\.(displacement|degrees)", key):
            supports[int(found[1])][found[2]] = value
        elif found := re.fullmatch(r"tool\[(\d+)\]\.position", key):
            tool = int(found[1])
            simulation.move_tool(tool, dataclasses.replace(simulation.tool_pose(tool), position=vector(value, key)))
        else:
            simulation.set_load(key, value)
    for index, motion in supports.items():
        turns = any(it.rotation for it in simulation.model.setup.supports[index : index + 1])
        if "displacement" not in motion or (turns and "degrees" not in motion):
            raise InputError(f"support[{index}] turns, so give both its displacement and its degrees")
        simulation.move_support(index, motion["displacement"], degrees=number(motion.get("degrees", 0), "degrees"))
    for index, constants in materials.items():
        simulation.set_material(index, **constants)


def advance_or_raise(simulation: Simulation, seconds: float | None) -> None:
    """With no `seconds` it runs to the end."""
    report = simulation.run() if seconds is None else simulation.advance(seconds)
    if report.status not in ("completed", "converged"):
        raise Unsolved(f"the simulation ended as {report.status} at {report.time:g} s")
