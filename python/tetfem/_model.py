"""A checked problem, and the triangles that move with it."""

from __future__ import annotations

import dataclasses
import functools
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn, cast

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _native
from ._arguments import AnyArray, Floats
from ._errors import InputError, SettingError
from ._mesh import Mesh, Surface
from ._records import revive
from ._results import CutRecord, Drawing, MeshReport, TimeStepReport
from ._setup import Setup, Support


def _refuse(setting: str, fault: str) -> NoReturn:
    error = SettingError(f"{setting} {fault}")
    error.setting = setting
    raise error from None


def _indices(chosen: Any, setting: str, kind: str, mesh: Mesh) -> Any:
    try:
        return None if chosen is None else arguments.chosen_indices(chosen, setting, len(getattr(mesh, kind)), kind)
    except InputError as error:
        _refuse(setting, str(error).removeprefix(f"{setting} "))


def _fitted_item(item: Any, kind: str, index: int, mesh: Mesh) -> Any:
    changes: dict[str, Any] = {}
    if not item.name and kind in ("support", "probe", "tool", "cable", "spring"):
        changes["name"] = f"{kind}_{index + 1}"
    for key in vars(item).keys() & {"nodes", "tets"}:
        chosen = changes[key] = _indices(getattr(item, key), f"{kind}[{index}]", key, mesh)
        if chosen is not None and len(chosen) == 0 and getattr(item, "faces", None) is None:
            _refuse(f"{kind}[{index}]", f"selects no {key}")
    return dataclasses.replace(item, **changes)


def fitted_setup(setup: Setup, mesh: Mesh) -> Setup:
    """With indices in place of masks, and a scene's default names."""
    changes: dict[str, Any] = {
        name: [_fitted_item(item, name.removesuffix("s"), index, mesh) for index, item in enumerate(items)]
        for name, items in vars(setup).items()
        if isinstance(items, tuple)
    }
    return dataclasses.replace(setup, leave_out=_indices(setup.leave_out, "leave_out", "tets", mesh), **changes)


class Model:
    """A repaired and checked problem. It is immutable, and any number of simulations and threads may share it."""

    def __init__(self, mesh: Mesh, setup: Setup) -> None:
        arguments.instance(mesh, "mesh", Mesh)
        self._adopt(mesh, _native.build(mesh, fitted_setup(arguments.instance(setup, "setup", Setup), mesh)))

    def _adopt(self, mesh: Mesh, built: _native.Model) -> None:
        self._mesh, self._native = mesh, built
        for message in self.warnings:
            warnings.warn(message, stacklevel=3)

    @property
    def mesh(self) -> Mesh:
        """As it was given."""
        return self._mesh

    @functools.cached_property
    def _nodes(self) -> Floats:
        return arguments.frozen_copy(self._native.nodes(), np.float64)

    @property
    def nodes(self) -> Floats:
        """The rest positions of the mesh's nodes, and then of any that t10 added. Nodal arrays have a row for each."""
        return self._nodes

    @property
    def unloaded_nodes(self) -> Floats:
        """The same with no loads. They differ only with `Setup.prestress`."""
        return arguments.frozen_copy(self._native.unloaded_nodes(), np.float64)

    def _nodal(self, values: AnyArray, name: str) -> Floats:
        """They may leave out the nodes that t10 added."""
        array = arguments.host_array(values, name)
        given = len(self._mesh.nodes)
        return arguments.floats(given if array.shape[:1] == (given,) else len(self._nodes), 3)(array, name)

    def _position(self, item: int | str, kind: str) -> int:
        names = [each.name for each in getattr(self.setup, f"{kind}s")] if isinstance(item, str) else []
        return arguments.position_of(item, names, kind)

    @functools.cached_property
    def _setup(self) -> Setup:
        return cast(Setup, revive(self._native.setup()))

    @property
    def setup(self) -> Setup:
        """With indices in place of masks, and with a name for every support, probe, tool, cable and spring."""
        return self._setup

    @property
    def report(self) -> MeshReport:
        """The mesh's counts, volume and bounds, and what was repaired."""
        return cast(MeshReport, revive(self._native.report()))

    @property
    def time_step_report(self) -> TimeStepReport:
        """A static analysis reports what dynamics would get."""
        return cast(TimeStepReport, revive(self._native.time_step_report()))

    @property
    def warnings(self) -> Sequence[str]:
        """What looks like a mistake, but can be solved. Building the model issues each as a `UserWarning`."""
        return tuple(self._native.warnings())


def stretch_test_supports(mesh: Mesh) -> list[Support]:
    """Two supports, "held" and "pulled", that stretch the mesh by 5% along its longest side."""
    return list(revive(_native.stretch_test_supports(arguments.instance(mesh, "mesh", Mesh))))


class Skin:
    """Triangles that move with a solid, for drawing: its boundary, or a `visual` surface tied to its tetrahedra."""

    def __init__(self, model: Model, *, visual: Surface | None = None) -> None:
        solid = arguments.instance(model, "model", Model)._native
        self._check_nodal = model._nodal
        if visual is None:
            self._native = _native.boundary_skin(solid)
        else:
            self._native = _native.visual_skin(solid, arguments.instance(visual, "visual", Surface))
        self._rest: Surface = revive(self._native.rest())

    @property
    def rest(self) -> Surface:
        """The triangles, and their vertices at rest."""
        return self._rest

    @property
    def nodes(self) -> NDArray[np.int32]:
        """For the boundary, the node that each vertex is. Empty for a visual surface."""
        return arguments.frozen_copy(self._native.nodes(), np.int32)

    def deform(self, displacements: AnyArray) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """From the displacements of all nodes, the vertices' positions (m) and unit normals."""
        return self._native.deform(self._check_nodal(displacements, "displacements"))


class CutSkin:
    """A `Skin` that follows cuts: its triangles are parted along them, and it gains the faces that they lay bare."""

    def __init__(self, model: Model, *, visual: Surface | None = None) -> None:
        solid = arguments.instance(model, "model", Model)._native
        self._check_nodal = model._nodal
        self._native = _native.cut_skin(
            solid, None if visual is None else arguments.instance(visual, "visual", Surface)
        )

    def update(self, displacements: AnyArray, cuts: CutRecord | None) -> Drawing:
        """Both are of one moment, from a `Snapshot` or a `Simulation`."""
        nodal = self._check_nodal(displacements, "displacements")
        return Drawing(**self._native.update(nodal, arguments.instance(cuts, "cuts", CutRecord)))
