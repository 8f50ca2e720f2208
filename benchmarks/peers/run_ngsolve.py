"""NGSolve's side of the benchmark: linear elements, or Taylor and Hood's. It runs itself as the timed process."""

import json
import pickle
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ngsolve as ng
from netgen import meshing

if TYPE_CHECKING:
    from peers.problem import Problem
    from peers.timing import Run

SOLVERS = ("sparsecholesky", "umfpack")
TOLERANCE = 1e-3  # of a correction, over the displacements
MOST_ITERATIONS = 25


def write_problem(problem: "Problem", folder: Path) -> None:
    """As a Netgen mesh with named parts, and the values on them."""
    mesh = meshing.Mesh(dim=3)
    points = [mesh.Add(meshing.MeshPoint(meshing.Pnt(*node))) for node in problem.nodes]
    for number, material in enumerate(problem.materials):
        region = mesh.AddRegion(f"material{number}", dim=3)
        for tet in material.tets:
            a, b, c, d = problem.tets[tet]
            mesh.Add(meshing.Element3D(region, [points[i] for i in (a, b, d, c)]))
    patches = {"support": problem.supports, "traction": problem.tractions, "pressure": problem.pressures}
    for kind, own in patches.items():
        for number, patch in enumerate(own):
            region = mesh.AddRegion(f"{kind}{number}", dim=2)
            for face in patch.faces:
                corners = problem.tets[problem.boundary[face]]
                inner = next(k for k in range(4) if corners[k] not in face)
                outwards = ((1, 2, 3), (0, 3, 2), (0, 1, 3), (0, 2, 1))[inner]
                mesh.Add(meshing.Element2D(region, [points[corners[k]] for k in outwards]))
    values = {kind: [patch.values for patch in own] for kind, own in patches.items()}
    materials = [(material.c10, material.c20, material.bulk) for material in problem.materials]
    (folder / "problem.pickle").write_bytes(pickle.dumps((mesh, problem.quadratic, materials, values)))


def time_ngsolve(problem: "Problem", folder: Path, threads: int, repeats: int) -> list["Run"]:
    from peers.timing import Answer, Trial, execute, time_peer

    write_problem(problem, folder)

    def trial(solver: str, increments: int, looseness: float) -> Trial:
        def run(limit: float) -> Answer:
            arguments = (solver, increments, TOLERANCE * looseness, threads)
            command = [sys.executable, "-P", __file__, *map(str, arguments)]
            process = execute(command, folder, limit, {"OMP_NUM_THREADS": str(threads)})
            return Answer(process, *json.loads((folder / "ngsolve.json").read_text()))

        return Trial(f"{solver}, increments {increments}, corrections below {TOLERANCE * looseness:g}", run)

    return time_peer("NGSolve", trial, SOLVERS, repeats, adapts=False)


def potential(space: Any, materials: list[tuple[float, float, float]], loads: dict[str, Any], share: Any) -> Any:
    """Each material that would lock has a pressure field of its own."""
    u, *pressures = space.TrialFunction()
    form = ng.BilinearForm(space, symmetric=True)
    gradient = ng.Id(3) + ng.Grad(u)
    volume = ng.Det(gradient)
    distortion = ng.InnerProduct(gradient, gradient) * volume ** (-2 / 3) - 3
    for number, (c10, c20, bulk) in enumerate(materials):
        energy = c10 * distortion + c20 * distortion * distortion
        if pressures and has_pressure(c10, bulk):
            p = pressures.pop(0)
            energy += p * (volume - 1) - p * p / (2 * bulk)
        else:
            energy += bulk / 2 * (volume - 1) * (volume - 1)
        form += ng.Variation(energy.Compile() * ng.dx(f"material{number}"))
    for number, traction in enumerate(loads["traction"]):
        form += ng.Variation(-share * ng.CF(tuple(traction.values())) * u * ng.ds(f"traction{number}"))
    # The work of a pressure, for a cavity that is closed but for planes through the origin.
    area = ng.Cof(ng.Id(3) + ng.Grad(u).Trace()) * ng.specialcf.normal(3)
    for number, pressure in enumerate(loads["pressure"]):
        work = share * pressure[0] / 3 * (ng.CF((ng.x, ng.y, ng.z)) + u) * area
        form += ng.Variation(work.Compile() * ng.ds(f"pressure{number}"))
    return form


def has_pressure(c10: float, bulk: float) -> bool:
    return bulk > 10 * c10


def solve(solver: str, increments: int, tolerance: float) -> None:
    """Newton's method with full steps. The first of an increment moves the supports."""
    netgen_mesh, quadratic, materials, loads = pickle.loads(Path("problem.pickle").read_bytes())
    mesh = ng.Mesh(netgen_mesh)
    held = [{f"support{i}": it[axis] for i, it in enumerate(loads["support"]) if axis in it} for axis in range(3)]
    names = {f"dirichlet{axis}": "|".join(own) for axis, own in zip("xyz", held, strict=True)}
    spaces = [ng.VectorH1(mesh, order=2 if quadratic else 1, **names)]
    for number, (c10, _, bulk) in enumerate(materials):
        if quadratic and has_pressure(c10, bulk):
            spaces.append(ng.Compress(ng.H1(mesh, order=1, definedon=f"material{number}")))
    space, share = ng.FESpace(spaces), ng.Parameter(0)
    form = potential(space, materials, loads, share)
    state, move = ng.GridFunction(space), ng.GridFunction(space)
    for axis, own in enumerate(held):
        for name, value in own.items():
            if value:
                move.components[0].components[axis].Set(value / increments, definedon=mesh.Boundaries(name))
    residual, step, size = state.vec.CreateVector(), state.vec.CreateVector(), spaces[0].ndof
    inverse, iterations = None, 0
    for increment in range(increments):
        share.Set((increment + 1) / increments)
        for iteration in range(MOST_ITERATIONS + 1):
            form.Apply(state.vec, residual)
            if iteration > 0 and inverse is not None:  # the old factors tell whether it has converged
                step.data = inverse * residual
                if step[:size].Norm() < tolerance * state.vec[:size].Norm():
                    state.vec.data -= step
                    break
            if iteration == MOST_ITERATIONS:
                sys.exit("Newton's method did not converge")
            form.AssembleLinearization(state.vec)
            if iteration == 0:
                residual.data += form.mat * move.vec
                state.vec.data += move.vec
            if inverse is None:
                inverse = form.mat.Inverse(space.FreeDofs(), inverse=solver)
            else:
                inverse.Update()
            state.vec.data -= inverse * residual
            iterations += 1
    by_axis = [component.vec.FV().NumPy()[: mesh.nv].tolist() for component in state.components[0].components]
    displacements = [value for node in zip(*by_axis, strict=True) for value in node]
    Path("ngsolve.json").write_text(json.dumps([iterations, displacements]))


if __name__ == "__main__":
    ng.SetNumThreads(int(sys.argv[4]))
    with ng.TaskManager():
        solve(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
