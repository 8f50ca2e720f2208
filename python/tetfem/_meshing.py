"""Tetrahedra from closed surfaces and from arrays of labels."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _arguments as arguments
from . import _native
from ._arguments import AnyArray
from ._errors import InputError
from ._mesh import Mesh, Surface
from ._records import revive

SHAPE_SUFFIXES = (".stl", ".obj", ".ply", ".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd")


def meshing_options(mesh_size: float | None, quadratic: bool) -> tuple[float, bool]:
    """As the library takes them."""
    if mesh_size is not None and not arguments.number(mesh_size, "mesh_size") > 0:
        raise InputError(f"mesh_size must be above 0, not {mesh_size}")
    return float(mesh_size or 0), arguments.flag(quadratic, "quadratic")


def with_warnings(record: Any) -> Mesh:
    """The mesh of a record, whose warnings go to the caller of the function that calls this."""
    mesh: Mesh = revive(record)
    for message in mesh.warnings:
        warnings.warn(message, stacklevel=3)
    return mesh


def mesh_surfaces(
    surfaces: Surface | Sequence[Surface], *, mesh_size: float | None = None, quadratic: bool = False
) -> Mesh:
    """Fills closed surfaces with tetrahedra whose edges are about `mesh_size` metres long.

    Several surfaces become the regions 1, 2 and so on. `quadratic` puts nodes on the edges, for the element "t10".
    """
    given = surfaces if isinstance(surfaces, list | tuple) else [surfaces]
    checked = [arguments.instance(surface, "a surface", Surface) for surface in given]
    return with_warnings(_native.mesh_surfaces(checked, *meshing_options(mesh_size, quadratic)))


def mesh_labels(
    labels: AnyArray,
    *,
    spacing: float | AnyArray | None = None,
    origin: AnyArray | None = None,
    affine: AnyArray | None = None,
    scale: float = 1,
    mesh_size: float | None = None,
    quadratic: bool = False,
) -> Mesh:
    """Meshes a segmentation. Each label becomes a region with that tag, and 0 is empty.

    The centre of `labels[i, j, k]` is at `origin + (i, j, k) * spacing`, or else at `affine @ (i, j, k, 1)` as in
    NiBabel, times `scale`. The other keywords are those of `mesh_surfaces`.
    """
    array = arguments.host_array(labels, "labels")
    if array.ndim != 3 or array.size == 0 or array.dtype.kind not in "biuf":
        raise InputError(f"labels must be numbers along three axes, not {array.dtype} of shape {array.shape}")
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.uint16, order="F")
    if not np.array_equal(whole, array):
        raise InputError("labels must be whole numbers from 0 to 65535; segment or threshold a grey-level image first")
    if (affine is None) == (spacing is None) or (affine is not None and origin is not None):
        raise InputError("give either an affine, or a spacing with an optional origin")
    if affine is not None:
        frame = arguments.floats(4, 4)(affine, "affine")[:3].T
    else:
        steps = arguments.floats(3)([spacing] * 3 if np.ndim(spacing) == 0 else spacing, "spacing")  # type: ignore[arg-type]
        frame = np.vstack([np.diag(steps), arguments.floats(3)((0, 0, 0) if origin is None else origin, "origin")])
    if not arguments.number(scale, "scale") > 0:
        raise InputError(f"the scale must be above 0, not {scale}")
    in_metres = np.ascontiguousarray(scale * frame, np.float64)
    shape = np.array(array.shape, np.int64)
    return with_warnings(
        _native.mesh_labels(whole.ravel("F"), shape, in_metres, *meshing_options(mesh_size, quadratic))
    )
