"""To and from PyVista's data sets. Only arrays cross, since PyVista has a VTK of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from ._errors import InputError
from ._mesh import Mesh, Surface
from ._results import Result

if TYPE_CHECKING:
    import pyvista


def _numeric_arrays(data: Any) -> dict[str, NDArray[Any]]:
    return {
        name: array.reshape(len(array), -1) if array.ndim > 2 else array
        for name, array in data.items()
        if array.dtype.kind in "biuf"
    }


@overload
def from_pyvista(data: pyvista.UnstructuredGrid) -> Mesh: ...
@overload
def from_pyvista(data: pyvista.PolyData) -> Surface: ...  # type: ignore[overload-cannot-match, unused-ignore]
def from_pyvista(data: Any) -> Mesh | Surface:
    """Copies a grid of 4-node tetrahedra, with its arrays of numbers, or a surface of polygons."""
    import pyvista

    if isinstance(data, pyvista.PolyData):
        triangles = data.triangulate(pass_verts=False, pass_lines=False)
        return Surface(triangles.points, triangles.faces.reshape(-1, 4)[:, 1:])
    if not isinstance(data, pyvista.UnstructuredGrid) or np.any(data.celltypes != pyvista.CellType.TETRA):
        raise InputError("a grid must have only 4-node tetrahedra; its triangulate() splits other cells")
    return Mesh(
        data.points,
        data.cell_connectivity.reshape(-1, 4),
        point_data=_numeric_arrays(data.point_data),
        cell_data=_numeric_arrays(data.cell_data),
    )


@overload
def to_pyvista(mesh: Mesh, result: Result | None = None) -> pyvista.UnstructuredGrid: ...
@overload
def to_pyvista(mesh: Surface) -> pyvista.PolyData: ...
def to_pyvista(mesh: Mesh | Surface, result: Result | None = None) -> Any:
    """Copies a surface, or a mesh at rest with the arrays that `write_result` would write."""
    import pyvista

    if isinstance(mesh, Surface) and result is None:
        return pyvista.PolyData.from_regular_faces(mesh.vertices.copy(), mesh.triangles.copy())
    solid = arguments.instance(mesh, "mesh", Mesh)
    point_data, cell_data = dict(solid.point_data), dict(solid.cell_data)
    if result is not None:
        point_data["displacement"] = arguments.instance(result, "result", Result).displacements
        arguments.shaped(result.displacements, "the result's displacements", solid.nodes.shape)
        if result.velocities is not None:
            point_data["velocity"] = result.velocities
        if result.elements is not None:
            cell_data |= vars(result.elements)
    grid = pyvista.UnstructuredGrid({pyvista.CellType.TETRA: solid.tets.copy()}, solid.nodes.copy())
    for target, arrays in (grid.point_data, point_data), (grid.cell_data, cell_data):
        for name, array in arrays.items():
            target.set_array(array.copy(), name or "unnamed")
    if result is not None:
        grid.point_data.active_vectors_name = "displacement"
    return grid
