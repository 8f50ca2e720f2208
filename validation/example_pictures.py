"""The pictures of the examples in docs/examples.md."""

import math
import tomllib
from collections import Counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from numpy.typing import NDArray
from solving import ROOT, Result, Table, solve

DATA = ROOT / "data"
FACES = ((0, 1, 2, 4, 5, 6), (0, 1, 3, 4, 9, 7), (0, 2, 3, 6, 8, 7), (1, 2, 3, 5, 8, 9))  # of Gmsh's 10-node element
QUARTERS = ((0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5))  # of such a face
LIGHT = np.array([-0.36, -0.8, 0.48])

Reals = NDArray[np.float64]
Integers = NDArray[np.int64]


def read_mesh(name: str) -> tuple[Reals, Integers]:
    """The nodes in millimetres, and the 10-node elements, of a Gmsh 2.2 file whose nodes are numbered in order."""
    text = (DATA / f"{name}.msh").read_text()

    def rows(section: str) -> list[list[str]]:
        return [line.split() for line in text.partition(f"${section}\n")[2].partition("$End")[0].splitlines()[1:]]

    nodes = np.array([row[1:] for row in rows("Nodes")], dtype=float)
    return 1000 * nodes, np.array([row[-10:] for row in rows("Elements") if row[1] == "11"], dtype=np.int64) - 1


def read_scene(name: str) -> Table:
    return tomllib.loads((DATA / f"{name}.toml").read_text())


def run(scene: Table, until: float, samples: int) -> Result:
    analysis = {"type": "static", "duration": until}
    return solve(DATA / scene["mesh"], scene | {"analysis": analysis}, samples=samples)


def in_view(points: Reals, tilt: float) -> Reals:
    """As seen from -y, and from `tilt` degrees above. The columns are right, away and up."""
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    return np.asarray(points @ np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]]))


def draw(axes: Axes, name: str, result: Result | None, color: str, tilt: float) -> None:
    """The surface, at rest if there is no result."""
    nodes, tets = read_mesh(name)
    moved = nodes + 1000 * np.reshape(result.displacements, (-1, 3)) if result else nodes
    faces = tets[:, FACES].reshape(-1, 6)
    uses = Counter(frozenset(face) for face in faces)
    surface = faces[[uses[frozenset(face)] == 1 for face in faces]]
    triangles = in_view(moved, tilt)[surface[:, QUARTERS].reshape(-1, 3)]
    triangles = triangles[np.argsort(-triangles[:, :, 1].mean(axis=1))]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals *= -np.sign(normals[:, 1:2]) / np.linalg.norm(normals, axis=1, keepdims=True)  # towards the eye
    colors = np.outer(0.6 + 0.4 * np.maximum(normals @ LIGHT, 0), to_rgb(color))
    axes.add_collection(
        PolyCollection(list(triangles[:, :, ::2]), facecolors=colors, edgecolors=colors, linewidths=0.3)
    )
    axes.set_aspect("equal")
    axes.autoscale_view()
    axes.set_axis_off()


def finger() -> Figure:
    scene = read_scene("finger")
    (cable,) = scene["cable"]
    guides = [{"name": f"guide_{number}", "point": point} for number, point in enumerate(cable["points"])]
    result = run(scene | {"probe": scene["probe"] + guides}, until=1, samples=scene["analysis"]["samples"])
    path = [np.add(guide["point"], result.summary["probes"][guide["name"]]) for guide in guides]

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    shape, curve = figure.subplots(1, 2)
    draw(shape, "finger", None, "#f4f4f4", tilt=12)
    draw(shape, "finger", result, "#56b4e9", tilt=12)
    shape.plot(*in_view(1000 * np.array([cable["anchor"], *path]), tilt=12).T[::2], ".-", color="#d55e00")
    curve.plot(result.history["tendon_tension"], np.negative(result.history["tip_ry"]), "o-")
    curve.set(xlabel="Tension, N", ylabel="Bend at the tip, degrees")
    curve.locator_params(nbins=5)
    curve.grid(alpha=0.3)
    return figure


def ventricle() -> Figure:
    scene = read_scene("ventricle")
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    *shapes, loop = figure.subplots(1, 3, width_ratios=(1, 1, 1.7))
    for axes, (title, time) in zip(shapes, {"Filled": 0.3, "Contracted": 0.7}.items(), strict=True):
        draw(axes, "ventricle", run(scene, until=time, samples=1), "#f0706a", tilt=25)
        axes.set(title=f"{title}, at {time} s", xlim=(-42, 42), ylim=(-68, 32))
    history = run(scene, until=scene["analysis"]["duration"], samples=scene["analysis"]["samples"]).history
    loop.plot(np.multiply(history["blood_volume_change"], 1e6), np.divide(history["blood_value"], 1000), "o-")
    loop.set(xlabel="Added volume, mL", ylabel="Pressure, kPa")
    loop.grid(alpha=0.3)
    return figure
