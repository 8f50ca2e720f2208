"""Reads the few scene keys that the benchmark's problems use, for the peers."""

import tomllib
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import meshio

Face = tuple[int, ...]  # its corners, rising


@dataclass(frozen=True)
class Material:
    """W = c10 (I1 - 3) + c20 (I1 - 3)^2 + bulk / 2 (J - 1)^2, with the isochoric I1. Pa."""

    tets: list[int]
    c10: float
    c20: float
    bulk: float


@dataclass(frozen=True)
class Patch:
    faces: list[Face]
    values: dict[int, float]  # by axis: displacements in m, or a traction in Pa. A pressure is under 0


@dataclass(frozen=True)
class Problem:
    nodes: list[list[float]]  # m
    tets: list[list[int]]
    quadratic: bool
    boundary: dict[Face, int]  # the tetrahedron of each face
    materials: list[Material]
    supports: list[Patch]
    tractions: list[Patch]
    pressures: list[Patch]


def boundary_of(tets: list[list[int]]) -> dict[Face, int]:
    faces: dict[Face, int] = {}
    for number, tet in enumerate(tets):
        for face in combinations(sorted(tet), 3):
            if faces.pop(face, None) is None:
                faces[face] = number
    return faces


def read_problem(path: Path) -> Problem:
    scene = tomllib.loads(path.read_text())
    mesh = meshio.read(path.parent / scene["mesh"])
    nodes, tets = (mesh.points * scene.get("scale", 1)).tolist(), mesh.cells_dict["tetra"].tolist()
    boundary = boundary_of(tets)

    def cells_of(name: str, kind: str) -> list[int]:
        tags = mesh.cell_data_dict["gmsh:physical"][kind]
        return [number for number, tag in enumerate(tags) if tag == mesh.field_data[name][0]]

    def material(table: dict[str, Any]) -> Material:
        own = cells_of(table["region"], "tetra") if "region" in table else list(range(len(tets)))
        if "c10" in table:
            return Material(own, table["c10"], table["c20"], table["bulk"])
        young, poisson = table["young"], table["poisson"]
        return Material(own, young / (4 + 4 * poisson), 0, young / (3 - 6 * poisson))

    def patch(table: dict[str, Any], given: list[float] | dict[str, float]) -> Patch:
        values = dict(enumerate(given)) if isinstance(given, list) else {"xyz".index(k): v for k, v in given.items()}
        if "set" in table:
            triangles = mesh.cells_dict["triangle"].tolist()
            return Patch([tuple(sorted(triangles[i])) for i in cells_of(table["set"], "triangle")], values)
        along = [node["xyz".index(table["side"][0])] for node in nodes]
        end = max(along) if table["side"].endswith("max") else min(along)
        return Patch([face for face in boundary if all(abs(along[i] - end) < 1e-9 for i in face)], values)

    return Problem(
        nodes,
        tets,
        scene["element"] == "t10",
        boundary,
        [material(table) for table in scene["material"]],
        [patch(table, table.get("displacement", [0, 0, 0])) for table in scene["support"]],
        [patch(table, table["value"]) for table in scene.get("traction", [])],
        [patch(table, [table["value"]]) for table in scene.get("pressure", [])],
    )
