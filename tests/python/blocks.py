"""Small problems on a block, whose answers are known."""

import itertools
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np

import tetfem

ROOT = Path(__file__).resolve().parents[2]
SIDE = 0.1  # m
MASS = 1000 * SIDE**3  # kg


def block(cells=3):
    """A cube from the origin, with six tetrahedra a cell."""
    nodes = np.array(list(np.ndindex(cells + 1, cells + 1, cells + 1))) * (SIDE / cells)
    strides = np.array([(cells + 1) ** 2, cells + 1, 1])
    corners = np.array(list(np.ndindex(cells, cells, cells))) @ strides
    walks = np.array([np.cumsum([0, *order]) for order in itertools.permutations(strides)])
    return tetfem.Mesh(nodes, (corners[:, None, None] + walks).reshape(-1, 4))


def side(mesh, axis, value):
    return np.isclose(mesh.nodes[:, axis], value)


def rollers(mesh):
    """The three sides at the origin slide in their planes. The last is the floor."""
    return [
        tetfem.Support(side(mesh, axis, 0), displacement=[0 if other == axis else None for other in range(3)])
        for axis in range(3)
    ]


def simulate(mesh, setup, **options):
    return tetfem.Simulation(tetfem.Model(mesh, setup), **{"device": "cpu", "threads": 1} | options)


def falling(**options):
    setup = tetfem.Setup(gravity=(0, 0, -10), analysis=tetfem.Analysis(duration=1, max_added_mass=0))
    return simulate(block(), setup, **options)


def swaying(duration=1e9, **options):
    """It never comes to rest."""
    mesh = block()
    held = tetfem.Support(side(mesh, 2, 0))
    setup = tetfem.Setup(supports=[held], gravity=(1, 0, 0), analysis=tetfem.Analysis(duration=duration))
    return simulate(mesh, setup, **options)


ABOVE = np.array([SIDE / 2, SIDE / 2, SIDE + 0.03])  # the ball touches from here


def poked(**options):
    mesh = block()
    setup = tetfem.Setup(
        supports=[tetfem.Support(side(mesh, 2, 0), name="floor")],
        tools=[tetfem.Tool("sphere", name="ball", radius=0.03, path=[tetfem.Pose(ABOVE)])],
        analysis=tetfem.Analysis(duration=1, damping=60),
    )
    return simulate(mesh, setup, **options)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def run_python(code, folder=Path(__file__).parent):
    """In a new interpreter, which must end cleanly. Returns what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode, done.stderr) == (0, ""), (done.returncode, done.stderr)
    return done.stdout
