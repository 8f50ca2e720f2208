#!/usr/bin/env python3
"""Times two soft bodies, one dropped on the other, in tetfem and in MuJoCo's flex, each on one core."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import meshio
import mujoco
import numpy as np
from numpy.typing import NDArray

MESH = Path(__file__).resolve().parent / "peers" / "problems" / "stack.vtu"
YOUNG = 20_000.0  # Pa
POISSON = 0.45
DENSITY = 1000.0
FRICTION = 0.5
BED_DEPTH = 0.008  # m: the nodes this near to the lowest are held
DURATION = 1.0  # s

Body = tuple[NDArray[np.float64], NDArray[np.int64]]


def read_bodies() -> list[Body]:
    """The lower and then the upper. They start apart, so a gap in height divides them."""
    mesh = meshio.read(MESH)
    tets = mesh.cells_dict["tetra"]
    heights = np.sort(mesh.points[:, 2])
    lower = np.zeros(len(mesh.points), dtype=bool)
    lower[mesh.points[:, 2] == heights[0]] = True
    while not lower[grown := np.unique(tets[lower[tets].any(axis=1)])].all():
        lower[grown] = True
    bodies = []
    for chosen in (lower, ~lower):
        nodes, local = np.unique(tets[chosen[tets[:, 0]]], return_inverse=True)
        bodies.append((mesh.points[nodes], local.reshape(-1, 4)))
    return bodies


def flex_of(name: str, body: Body, held: NDArray[np.int64]) -> str:
    points, tets = body
    mass = DENSITY * np.abs(np.linalg.det(points[tets[:, 1:]] - points[tets[:, :1]])).sum() / 6
    pin = f'<pin id="{" ".join(map(str, held))}"/>' if len(held) else ""
    return f"""<flexcomp name="{name}" type="direct" dim="3" radius="1e-4" mass="{mass}"
      point="{" ".join(map(str, points.ravel()))}" element="{" ".join(map(str, tets.ravel()))}">
      <elasticity young="{YOUNG}" poisson="{POISSON}" damping="1e-4"/>
      <contact friction="{FRICTION}" selfcollide="none"/>{pin}</flexcomp>"""


def time_mujoco(integrator: str, step: float, solver: str) -> dict[str, float]:
    lower, upper = read_bodies()
    held = np.flatnonzero(lower[0][:, 2] <= lower[0][:, 2].min() + BED_DEPTH)
    model = mujoco.MjModel.from_xml_string(
        f"""<mujoco><option integrator="{integrator}" timestep="{step}" solver="{solver}"/><size memory="200M"/>
        <worldbody>{flex_of("lower", lower, held)}{flex_of("upper", upper, held[:0])}</worldbody></mujoco>"""
    )
    data = mujoco.MjData(model)
    start = time.perf_counter()
    mujoco.mj_step(model, data, nstep=round(DURATION / step))
    seconds = time.perf_counter() - start
    if any(warning.number for warning in data.warning):
        raise RuntimeError(f"MuJoCo's {integrator} integrator has failed at a step of {step} s")
    centre = np.argmin(np.linalg.norm(upper[0] - upper[0].mean(axis=0), axis=1))
    return {"seconds": seconds, "drop": float(upper[0][centre, 2] - data.flexvert_xpos[len(lower[0]) + centre, 2])}


def time_tetfem(solver: Path) -> dict[str, float]:
    upper = read_bodies()[1][0]
    centre = upper[np.argmin(np.linalg.norm(upper - upper.mean(axis=0), axis=1))]
    scene = f"""mesh = "{MESH}"
        gravity = [0, 0, -9.81]
        material = [{{ young = {YOUNG}, poisson = {POISSON}, density = {DENSITY} }}]
        support = [{{ side = "zmin", depth = {BED_DEPTH} }}]
        probe = [{{ name = "centre", point = {centre.tolist()} }}]
        contact = {{ friction = {FRICTION} }}
        analysis = {{ duration = {DURATION}, damping = 10, samples = 1, energy_balance = false }}"""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "stack.toml").write_text(scene)
        options = ["--device", "cpu", "--threads", "1", "--summary", "summary.json"]
        subprocess.run([solver.resolve(), "stack.toml", *options], cwd=folder, check=True, capture_output=True)
        summary = json.loads((Path(folder) / "summary.json").read_text())
    return {"seconds": summary["solve_seconds"], "drop": -summary["probes"]["centre"][2]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solver", type=Path, default=Path("build/bin/fem_solve"))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    # Each integrator gets the solver with which it is faster.
    runs: dict[str, Callable[[], dict[str, float]]] = {
        "tetfem": lambda: time_tetfem(arguments.solver),
        "MuJoCo, Euler at 0.5 ms": lambda: time_mujoco("Euler", 5e-4, "Newton"),
        "MuJoCo, discrete at 5 ms": lambda: time_mujoco("discrete", 5e-3, "CG"),
    }
    print(f"MuJoCo {mujoco.__version__}. Seconds for each simulated one, and how far the upper body's centre sinks")
    for name, run in runs.items():
        found = sorted((run() for _ in range(arguments.repeats)), key=lambda it: it["seconds"])[arguments.repeats // 2]
        print(f"{name:26}{found['seconds'] / DURATION:8.3f} s{1000 * found['drop']:8.2f} mm", flush=True)


if __name__ == "__main__":
    main()
