#!/usr/bin/env python3
"""Times the scene of bench_batch in tetfem, in MuJoCo's flex and in Newton, each on one core.

Each peer takes the longest of a ladder of time steps at which it stays stable and keeps its answer.
"""

import argparse
import itertools
import time
from collections.abc import Callable

import mujoco
import newton
import numpy as np
import warp
from numpy.typing import NDArray

import tetfem

Floats = NDArray[np.float64]
Run = tuple[float, Floats]  # seconds of stepping, and the displacements at the end

CELLS, CELL = (6, 7, 4), 0.01  # m
YOUNG, POISSON, DENSITY = 1e4, 0.45, 1000.0
RADIUS, DEPTH = 0.02, 0.006  # m
FRAME, FRAMES = 0.02, 10  # s
GRAVITY = 1.0  # m/s^2
STEPS_IN_A_FRAME = (1, 2, 3, 5, 7, 10, 14, 20, 28, 40, 56, 80, 112, 160, 224, 320)

NODES = CELL * np.array(list(np.ndindex(*np.add(CELLS, 1))), float)
HELD = NODES[:, 2] == 0


def tetrahedra() -> NDArray[np.int64]:
    strides = np.array([(CELLS[1] + 1) * (CELLS[2] + 1), CELLS[2] + 1, 1])
    walks = np.array([np.cumsum([0, *order]) for order in itertools.permutations(strides)])
    tets: NDArray[np.int64] = ((np.array(list(np.ndindex(*CELLS))) @ strides)[:, None, None] + walks).reshape(-1, 4)
    flipped = np.linalg.det(NODES[tets[:, 1:]] - NODES[tets[:, :1]]) < 0
    tets[flipped] = tets[flipped][:, [1, 0, 2, 3]]
    return tets


def ball_at(frames: float) -> Floats:
    return np.array([0.03, 0.035, CELLS[2] * CELL + RADIUS - DEPTH * frames / FRAMES])


def run_tetfem() -> Run:
    setup = tetfem.Setup(
        materials=[tetfem.Material(young=YOUNG, poisson=POISSON)],
        supports=[tetfem.Support(HELD)],
        gravity=(0, 0, -GRAVITY),
        tools=[tetfem.Tool("sphere", radius=RADIUS, path=[tetfem.Pose(ball_at(0))])],
        analysis=tetfem.Analysis("dynamic", damping=10),
    )
    batch = tetfem.Batch(tetfem.Model(tetfem.Mesh(NODES, tetrahedra()), setup), 1, device="cpu", threads=1)
    start = time.process_time()
    for frame in range(FRAMES):
        batch.move_tool(0, [ball_at(frame + 1)])
        batch.advance(FRAME)
    return time.process_time() - start, batch.displacements()[0]


def run_mujoco(steps: int) -> Run:
    def words(array: NDArray[np.generic]) -> str:
        return " ".join(map(str, array.ravel()))

    model = mujoco.MjModel.from_xml_string(f"""
        <mujoco><option timestep="{FRAME / steps}" gravity="0 0 {-GRAVITY}" solver="CG"/><worldbody>
          <body mocap="true" pos="{words(ball_at(0))}"><geom size="{RADIUS}" condim="1"/></body>
          <flexcomp name="block" type="direct" dim="3" radius="1e-5" mass="{DENSITY * np.prod(CELLS) * CELL**3}"
                    point="{words(NODES)}" element="{words(tetrahedra())}">
            <elasticity young="{YOUNG}" poisson="{POISSON}"/><pin id="{words(np.flatnonzero(HELD))}"/>
            <contact selfcollide="none" condim="1" solref="{2 * FRAME / steps} 1" solimp="0.99 0.999 0.0001"/>
          </flexcomp></worldbody></mujoco>""")
    data = mujoco.MjData(model)
    start = time.process_time()
    for step in range(steps * FRAMES):
        data.mocap_pos[0] = ball_at((step + 1) / steps)
        mujoco.mj_step(model, data)
        if data.warning.number.any():  # it has diverged, and reset itself
            return 0, np.full_like(NODES, np.nan)
    return time.process_time() - start, data.flexvert_xpos - NODES


def run_newton(steps: int) -> Run:
    builder = newton.ModelBuilder(gravity=(0, 0, -GRAVITY))
    shear = YOUNG / (2 + 2 * POISSON)
    builder.add_soft_mesh(
        pos=warp.vec3(),
        rot=warp.quat_identity(),
        scale=1.0,
        vel=warp.vec3(),
        vertices=NODES.tolist(),
        indices=tetrahedra().ravel().tolist(),
        density=DENSITY,
        k_mu=shear,
        k_lambda=2 * shear * POISSON / (1 - 2 * POISSON),
        k_damp=0,
        particle_radius=1e-5,
    )
    for node in np.flatnonzero(HELD):
        builder.particle_mass[node] = 0
    ball = builder.add_body(xform=warp.transform(ball_at(0), warp.quat_identity()), is_kinematic=True)
    builder.add_shape_sphere(ball, radius=RADIUS, cfg=builder.ShapeConfig(mu=0))
    builder.color()
    model = builder.finalize("cpu")
    model.soft_contact_mu = 0
    solver, pipeline = newton.solvers.SolverVBD(model), newton.CollisionPipeline(model)
    now, after, contacts = model.state(), model.state(), pipeline.contacts()
    start = 0.0
    for step in range(steps * FRAMES):
        now.body_q.numpy()[ball, :3] = ball_at((step + 1) / steps)
        pipeline.collide(now, contacts)
        solver.step(now, after, None, contacts, FRAME / steps)
        now, after = after, now
        start = start or time.process_time()  # the first step compiles its kernels
    return time.process_time() - start, now.particle_q.numpy() - NODES


def difference(field: Floats, other: Floats) -> float:
    return float(np.linalg.norm(field - other) / np.linalg.norm(other))


def longest_steps(run: Callable[[int], Run]) -> tuple[int, Run]:
    """Those with which it is within 10% of its own answer with the next shorter ones."""
    for (steps, coarse), (_, fine) in itertools.pairwise((steps, run(steps)) for steps in STEPS_IN_A_FRAME):
        if difference(coarse[1], fine[1]) < 0.1:
            return steps, coarse
    raise SystemExit("no time step gave a settled answer")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    mujoco.set_mju_user_warning(lambda text: None)
    seconds, ours = min((run_tetfem() for _ in range(5)), key=lambda run: run[0])
    print(f"tetfem: {1000 * seconds / FRAMES:.3g} ms a frame")
    for name, run in (f"MuJoCo {mujoco.__version__}", run_mujoco), (f"Newton {newton.__version__}", run_newton):
        steps, (seconds, theirs) = longest_steps(run)
        print(
            f"{name}: {1000 * seconds / FRAMES:.3g} ms a frame of {steps} steps, {difference(theirs, ours):.0%} apart"
        )


if __name__ == "__main__":
    main()
