"""CalculiX's side of the benchmark: C3D4 or C3D10 elements."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from peers.problem import Face, Problem
from peers.timing import Answer, Run, Trial, execute, time_peer

RESIDUAL_LIMIT, CORRECTION_LIMIT = 0.005, 0.01  # its defaults for Newton's method
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "NUMBER_OF_CPUS",
    "CCX_NPROC_EQUATION_SOLVER",
    "CCX_NPROC_RESULTS",
    "CCX_NPROC_STIFFNESS",
)
EDGES = ((0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3))
FACE_OPPOSITE = ("P3", "P4", "P2", "P1")  # each corner


class Deck:
    """The lines of a problem, apart from the step's settings. Nodes count from 1."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.nodes = list(problem.nodes)
        self.middles: dict[frozenset[int], int] = {}
        elements = [tet + self.middles_of([(tet[a], tet[b]) for a, b in EDGES]) for tet in problem.tets]
        self.model = ["*NODE, NSET=NALL"]
        self.model += [f"{i}, {x:.10e}, {y:.10e}, {z:.10e}" for i, (x, y, z) in enumerate(self.nodes, 1)]
        for number, material in enumerate(problem.materials):
            self.model += [f"*ELEMENT, TYPE=C3D{len(elements[0])}, ELSET=E{number}"]
            self.model += [", ".join(str(i + 1) for i in (tet, *elements[tet])) for tet in material.tets]
            self.model += [f"*MATERIAL, NAME=M{number}"]
            if material.c20:
                self.model += ["*HYPERELASTIC, REDUCED POLYNOMIAL, N=2"]
                self.model += [f"{material.c10:.10e}, {material.c20:.10e}, {2 / material.bulk:.10e}, 1e30"]
            else:
                self.model += ["*HYPERELASTIC, NEO HOOKE", f"{material.c10:.10e}, {2 / material.bulk:.10e}"]
            self.model += [f"*SOLID SECTION, ELSET=E{number}, MATERIAL=M{number}"]
        self.loads = self.supports() + self.tractions() + self.pressures()

    def middles_of(self, edges: Sequence[tuple[int, int]]) -> list[int]:
        if not self.problem.quadratic:
            return []
        for a, b in edges:
            if self.middles.setdefault(frozenset((a, b)), len(self.nodes)) == len(self.nodes):
                self.nodes.append([(p + q) / 2 for p, q in zip(self.nodes[a], self.nodes[b], strict=True)])
        return [self.middles[frozenset(edge)] for edge in edges]

    def area_of(self, face: Face) -> float:
        sides = [math.dist(self.nodes[a], self.nodes[b]) for a, b in combinations(face, 2)]
        half = sum(sides) / 2
        return math.sqrt(half * math.prod(half - side for side in sides))

    def supports(self) -> list[str]:
        held = {
            (node + 1, axis + 1): value
            for patch in self.problem.supports
            for face in patch.faces
            for node in (*face, *self.middles_of(list(combinations(face, 2))))
            for axis, value in patch.values.items()
        }
        return ["*BOUNDARY", *(f"{node}, {axis}, {axis}, {value:.10e}" for (node, axis), value in held.items())]

    def tractions(self) -> list[str]:
        forces: dict[tuple[int, int], float] = defaultdict(float)
        for patch in self.problem.tractions:
            for face in patch.faces:
                for node in self.middles_of(list(combinations(face, 2))) or face:
                    for axis, value in patch.values.items():
                        forces[node + 1, axis + 1] += value * self.area_of(face) / 3
        return ["*CLOAD", *(f"{node}, {axis}, {force:.10e}" for (node, axis), force in forces.items())]

    def pressures(self) -> list[str]:
        lines = ["*DLOAD"]
        for patch in self.problem.pressures:
            for face in patch.faces:
                tet = self.problem.boundary[face]
                opposite = next(k for k, node in enumerate(self.problem.tets[tet]) if node not in face)
                lines += [f"{tet + 1}, {FACE_OPPOSITE[opposite]}, {patch.values[0]:.10e}"]
        return lines

    def text(self, solver: str, increments: int, looseness: float) -> str:
        step = ["*STEP, NLGEOM, INC=1000", "*CONTROLS, PARAMETERS=FIELD"]
        step += [f"{RESIDUAL_LIMIT * looseness:.6e}, {CORRECTION_LIMIT * looseness:.6e}"]
        step += [f"*STATIC, SOLVER={solver}{', DIRECT' if increments else ''}", f"{1 / (increments or 1)}, 1.0"]
        end = ["*NODE PRINT, NSET=NALL, FREQUENCY=1000", "U", "*END STEP", ""]
        return "\n".join(self.model + step + self.loads + end)


def time_calculix(
    ccx: str, problem: Problem, folder: Path, solvers: Sequence[str], threads: int, repeats: int
) -> list[Run]:
    deck = Deck(problem)

    def trial(solver: str, increments: int, looseness: float) -> Trial:
        def run(limit: float) -> Answer:
            (folder / "job.inp").write_text(deck.text(solver, increments, looseness))
            process = execute([ccx, "-i", "job"], folder, limit, dict.fromkeys(THREAD_VARIABLES, str(threads)))
            rows = [line.split() for line in (folder / "job.dat").read_text().splitlines()]
            iterations = len(re.findall(r"^ iteration \d+$", process.output, re.MULTILINE))
            return Answer(process, iterations, [float(value) for row in rows if len(row) == 4 for value in row[1:]])

        return Trial(f"{solver}, increments {increments or 'automatic'}, limits x {looseness:g}", run)

    return time_peer("CalculiX", trial, solvers, repeats, adapts=True)
