"""The mesh that the examples here start from."""

import itertools

import numpy as np

import tetfem


def block(cells: tuple[int, int, int], size: tuple[float, float, float]) -> tetfem.Mesh:
    """From the origin, with six tetrahedra a cell."""
    counts = np.array(cells) + 1
    nodes = np.array(list(np.ndindex(*counts))) / cells * size
    strides = np.array([counts[1] * counts[2], counts[2], 1])
    corners = np.array(list(np.ndindex(*cells))) @ strides
    walks = np.array([np.cumsum([0, *order]) for order in itertools.permutations(strides)])
    return tetfem.Mesh(nodes, (corners[:, None, None] + walks).reshape(-1, 4))
