"""Meshes and scenes in, results out, and checkpoints."""

from __future__ import annotations

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from pathlib import Path
from types import SimpleNamespace
from typing import Literal, cast, get_type_hints

from . import _arguments as arguments
from . import _native
from ._arguments import PathLike, file_path
from ._mesh import Mesh, Surface
from ._meshing import SHAPE_SUFFIXES, meshing_options, with_warnings
from ._meshio import meshio_format, read_with_meshio
from ._model import Model, fitted_setup
from ._native import State
from ._records import CheckedRecord, Vector, check_for, revive
from ._results import Result, joined
from ._setup import Element, Setup


class Scene(CheckedRecord):
    """A problem as its files describe it. `read_scene` makes it."""

    _: KW_ONLY
    path: Path
    mesh_path: Path
    mesh: Mesh  # scaled to metres
    setup: Setup
    samples: int  # equal intervals at which fem_solve records the run; 0 is its default
    default_material: bool  # the scene gave no material
    stretch_test: bool  # the scene gave no supports, loads, tools or initial velocity
    selections: Sequence[str]  # what each selection took
    origins: Mapping[str, str]  # where each setting was given
    warnings: Sequence[str] = ()  # likely mistakes that the set-up does not show; `read_scene` issues them


def read_mesh(
    path: PathLike | Sequence[PathLike], *, scale: float = 1, mesh_size: float | None = None, quadratic: bool = False
) -> Mesh:
    """Reads a VTK, Gmsh, TetGen, Medit, Abaqus or FEBio mesh and, if meshio is installed, whatever else that reads.

    `scale` is the metres in a unit of the file: 0.001 for millimetres. It scales the nodes, and no other array.
    A closed surface, a list of them or a label image is meshed, with the other keywords of `mesh_surfaces`.
    """
    files = [file_path(each) for each in (path if isinstance(path, list | tuple) else [path])]
    factor, meshing = arguments.number(scale, "scale"), meshing_options(mesh_size, quadratic)
    if len(files) == 1 and mesh_size is None and (file_format := meshio_format(files[0])):
        return read_with_meshio(files[0], file_format, factor)
    record = _native.read_mesh(files, factor, *meshing)
    is_meshed = len(files) > 1 or files[0].name.lower().endswith(SHAPE_SUFFIXES)
    return with_warnings(record) if is_meshed else cast(Mesh, revive(record))


def write_mesh(path: PathLike, mesh: Mesh) -> None:
    """Writes the tetrahedra and their arrays as .vtu or .vtk, in metres."""
    _native.write_mesh(file_path(path), arguments.instance(mesh, "mesh", Mesh))


def read_surface(path: PathLike, *, scale: float = 1) -> Surface:
    """Reads an STL, OBJ or PLY file, or takes the boundary of a mesh. `scale` is as in `read_mesh`."""
    return cast(Surface, revive(_native.read_surface(file_path(path), arguments.number(scale, "scale"))))


def read_scene(
    path: PathLike,
    *,
    scale: float | None = None,
    element: Element | None = None,
    young: float | None = None,
    poisson: float | None = None,
    density: float | None = None,
    fix: Sequence[str] = (),
    gravity: Vector | None = None,
    duration: float | None = None,
    steps: int | None = None,
    time_step: float | None = None,
    damping: float | None = None,
    max_added_mass: float | None = None,
    tolerance: float | None = None,
    samples: int | None = None,
    solver: Literal["auto", "explicit", "implicit"] | None = None,
    mesh_size: float | None = None,
) -> Scene:
    """Reads a .toml scene and its mesh, or a mesh alone. The keywords override it, as fem_solve's flags do."""
    given = dict(locals())
    checks = get_type_hints(read_scene, include_extras=True)
    overrides = {name: check_for(checks[name])(value, name) for name, value in given.items() if name != "path"}
    scene: Scene = revive(_native.read_scene(file_path(path), SimpleNamespace(**overrides)))
    for message in scene.warnings:
        warnings.warn(message, stacklevel=2)
    return scene


def build_model(scene: Scene) -> Model:
    """`Model(scene.mesh, scene.setup)`, with errors that say where the setting at fault was given."""
    mesh = arguments.instance(scene, "scene", Scene).mesh
    model = Model.__new__(Model)
    model._adopt(mesh, _native.build_model(dataclasses.replace(scene, setup=fitted_setup(scene.setup, mesh))))
    return model


def check_result_path(path: PathLike) -> None:
    """Raises `InputError` if `write_result` would not take this path. Call it before a long run."""
    _native.check_result_path(file_path(path))


def write_result(path: PathLike, mesh: Mesh, result: Result) -> None:
    """Writes the mesh with its own arrays and the result's (.vtk, .vtu), or the rows node,ux,uy,uz (.csv)."""
    state = joined(arguments.instance(result, "result", Result))
    _native.write_result(file_path(path), arguments.instance(mesh, "mesh", Mesh), state)


def write_checkpoint(path: PathLike, state: State) -> None:
    """Saves a state. The file appears whole or not at all."""
    _native.write_checkpoint(file_path(path), arguments.instance(state, "state", State))


def read_checkpoint(path: PathLike, model: Model) -> State:
    """A state for `Simulation.restore_state`. It must have been saved from the same problem."""
    return _native.read_checkpoint(file_path(path), arguments.instance(model, "model", Model)._native)
