#!/usr/bin/env python3
"""Write the example meshes beside this file. Needs Gmsh on the PATH. Lengths are in metres."""

import cmath
import math
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent
Point = tuple[float, float, float]

# In millimetres: five hollow teeth, joined by a channel, on a strip.
ACTUATOR = """
Box(1) = {0, -7, 0, 58, 14, 4};
Box(2) = {2, -2, 0, 54, 4, 2};
For i In {0:4}
  Box(10 + i) = {12 * i, -7, 0, 10, 14, 12};
  Box(20 + i) = {12 * i + 2, -5, 0, 6, 10, 10};
EndFor
BooleanUnion(3) = {Volume{1}; Delete;}{Volume{10:14}; Delete;};
BooleanDifference(4) = {Volume{3}; Delete;}{Volume{2, 20:24}; Delete;};
Box(5) = {0, -7, -2, 58, 14, 2};
BooleanFragments{Volume{4, 5}; Delete;}{}
Physical Volume("body") = {4};
Physical Volume("strip") = {5};
Physical Surface("cavity") = Surface In BoundingBox{1, -6, -1, 57, 6, 11};
Mesh.ScalingFactor = 0.001;
"""

# In millimetres: the half y > 0 of six chambers, 1 apart, whose thin walls face each other. Paper lies in the base.
PNEUNET = """
Box(1) = {0, 0, 0, 47, 7, 3};
Box(2) = {1, 0, 0, 45, 1.5, 1.5};
For i In {0:5}
  Box(10 + i) = {8 * i, 0, 0, 7, 7, 13};
  Box(20 + i) = {8 * i + 1, 0, 0, 5, 5, 11};
EndFor
Box(6) = {-2, 0, 0, 2, 7, 13};
Box(7) = {47, 0, 0, 2, 7, 13};
BooleanUnion(3) = {Volume{1}; Delete;}{Volume{6, 7, 10:15}; Delete;};
BooleanDifference(4) = {Volume{3}; Delete;}{Volume{2, 20:25}; Delete;};
Box(5) = {-2, 0, -0.2, 51, 7, 0.2};
Box(6) = {-2, 0, -2, 51, 7, 1.8};
BooleanFragments{Volume{4, 5, 6}; Delete;}{}
Physical Volume("silicone") = {4, 6};
Physical Volume("paper") = {5};
Physical Surface("cavity") = Surface In BoundingBox{0.5, -1, -0.1, 46.5, 5.5, 11.5};
Mesh.ScalingFactor = 0.001;
"""

# In millimetres: two fingers that hang side by side.
GRIPPER = """
Box(1) = {-22, -8, 5, 8, 16, 30};
Box(2) = {14, -8, 5, 8, 16, 30};
Physical Volume("fingers") = {1, 2};
Physical Surface("left") = Surface In BoundingBox{-23, -9, 34, -13, 9, 36};
Physical Surface("right") = Surface In BoundingBox{13, -9, 34, 23, 9, 36};
Mesh.ScalingFactor = 0.001;
"""

# In millimetres: radii of 4 and 5.5, about the z axis.
TUBE = """
Cylinder(1) = {0, 0, 0, 0, 0, 8, 5.5};
Cylinder(2) = {0, 0, 0, 0, 0, 8, 4};
BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};
Physical Volume("wall") = {3};
Physical Surface("lumen") = Surface In BoundingBox{-5, -5, -1, 5, 5, 9};
Mesh.ScalingFactor = 0.001;
"""

# In millimetres: a finger with three notches in its upper side, which are its joints.
FINGER = """
Box(1) = {0, -6, 0, 80, 12, 12};
For i In {0:2}
  Cylinder(10 + i) = {14 + 22 * i, -7, 7, 0, 14, 0, 4};
  Box(20 + i) = {10 + 22 * i, -7, 7, 8, 14, 6};
EndFor
BooleanDifference(2) = {Volume{1}; Delete;}{Volume{10:12, 20:22}; Delete;};
Physical Volume("finger") = {2};
Mesh.ElementOrder = 2;
Mesh.ScalingFactor = 0.001;
"""

# In millimetres: the wall between two spheroids about the z axis, cut off at z = 15. A third splits it into two layers.
SHORT_AXIS, LONG_AXIS, WALL = 22, 50, 11  # the inner half axes, and what the outer ones add
VENTRICLE = (
    f"short = {SHORT_AXIS}; long = {LONG_AXIS}; wall = {WALL};"
    + """
For i In {0:2}
  Sphere(1 + i) = {0, 0, 0, 1};
  Dilate {{0, 0, 0}, {short + i * wall / 2, short + i * wall / 2, long + i * wall / 2}} {Volume{1 + i};}
EndFor
Box(4) = {-50, -50, 15, 100, 100, 100};
BooleanDifference(5) = {Volume{3}; Delete;}{Volume{2, 4};};
BooleanDifference(6) = {Volume{2}; Delete;}{Volume{1, 4}; Delete;};
BooleanFragments{Volume{5, 6}; Delete;}{}
Physical Volume("wall") = {5, 6};
inside() = Abs(Boundary{Volume{6};});
inside() -= Abs(Boundary{Volume{5};});
inside() -= Surface In BoundingBox{-50, -50, 14, 50, 50, 16};
Physical Surface("endocardium") = inside();
Mesh.HighOrderOptimize = 1;
Mesh.ElementOrder = 2;
Mesh.ScalingFactor = 0.001;
"""
)


def liver_like(ball: Point) -> Point:
    """Bend the unit ball into a domed wedge, thick at one end, with a hollow underneath."""
    x, y, z = ball
    taper = 1 - 0.33 * x
    groove = 0.14 * math.exp(-(((x - 0.3) / 0.3) ** 2))
    return (
        0.105 * x,
        0.066 * y * (taper - groove) + 0.012 * x * x,
        0.044 * z * taper + 0.016 * (1 - x * x - y * y) + 0.008 * x,
    )


def run_gmsh(geometry: str, size: float, suffix: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        script, meshed = Path(folder, "solid.geo"), Path(folder, f"solid.{suffix}")
        script.write_text(
            f'SetFactory("OpenCASCADE"); {geometry}\n'
            f"Mesh.MeshSizeMin = {size}; Mesh.MeshSizeMax = {size}; Mesh.OptimizeThreshold = 0.45;\n"
            "Mesh.MshFileVersion = 2.2;\n"
        )
        subprocess.run(["gmsh", "-3", "-v", "1", str(script), "-o", str(meshed)], check=True)
        return meshed.read_text()


def write_stl(name: str, solid: str) -> None:
    """With few and large triangles, as a CAD program saves it."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "solid.geo")
        script.write_text(f'SetFactory("OpenCASCADE"); {solid}\n')
        subprocess.run(
            ["gmsh", "-2", "-clmin", "100", "-bin", "-v", "1", str(script), "-o", str(HERE / f"{name}.stl")], check=True
        )


def write_vtk(name: str, solid: str, size: float, shape: Callable[[Point], Point]) -> None:
    text = run_gmsh(f"{solid}; Physical Volume(1) = {{1}};", size, "vtk")
    lines = text.partition("CELL_DATA")[0].rstrip().splitlines()
    lines[1] = f"tetfem example: {name}, in metres"
    header = next(i for i, line in enumerate(lines) if line.startswith("POINTS"))
    for i in range(header + 1, header + 1 + int(lines[header].split()[1])):
        x, y, z = map(float, lines[i].split())
        lines[i] = " ".join(f"{round(value, 7) + 0.0:.7g}" for value in shape((x, y, z)))
    (HERE / f"{name}.vtk").write_text("\n".join(lines) + "\n")


def rows(mesh: str, section: str) -> list[list[str]]:
    """Of a Gmsh 2.2 mesh."""
    return [line.split() for line in mesh.partition(f"${section}\n")[2].partition("$End")[0].splitlines()[1:]]


def vector_array(section: str, name: str, lines: list[str]) -> str:
    return f'${section}\n1\n"{name}"\n1\n0\n3\n0\n3\n{len(lines)}\n{"".join(lines)}$End{section}\n'


def helix(mesh: str, name: str, degrees: float) -> str:
    """A cell array for a Gmsh 2.2 mesh, of directions that wind round z at an angle to the hoop."""
    places = {row[0]: complex(float(row[1]), float(row[2])) for row in rows(mesh, "Nodes")}
    hoop, axial = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    lines = []
    for tet in (row for row in rows(mesh, "Elements") if row[1] == "4"):
        outwards = sum(places[node] for node in tet[-4:])
        around = hoop * 1j * outwards / abs(outwards)
        lines.append(f"{tet[0]} {around.real:.3f} {around.imag:.3f} {axial:.3f}\n")
    return vector_array("ElementData", name, lines)


def heart_fibre(x: float, y: float, z: float) -> Point:
    """At a point of the ventricle, in millimetres. It turns from 90 degrees to the hoop inside to -90 outside."""
    radius, turn = cmath.polar(complex(x, y))
    low, high = 0.0, float(WALL)
    for _ in range(30):  # find the spheroid through the point
        depth = (low + high) / 2
        short, long = SHORT_AXIS + depth, LONG_AXIS + depth
        low, high = (depth, high) if math.hypot(radius / short, z / long) > 1 else (low, depth)
    angle = math.radians(90 - 180 * depth / WALL)
    slope = math.atan2(radius / short**2, -z / long**2)  # of the meridian
    level = cmath.rect(1, turn) * complex(math.sin(angle) * math.cos(slope), math.cos(angle))
    return level.real, level.imag, math.sin(angle) * math.sin(slope)


def heart_fibres(mesh: str) -> str:
    """A point array for a Gmsh 2.2 mesh."""
    fibres = {row[0]: heart_fibre(*(1000 * float(x) for x in row[1:])) for row in rows(mesh, "Nodes")}
    return vector_array("NodeData", "fibre", [f"{n} {x:.3f} {y:.3f} {z:.3f}\n" for n, (x, y, z) in fibres.items()])


if __name__ == "__main__":
    write_vtk("organ", "Sphere(1) = {0, 0, 0, 1}", 0.12, liver_like)
    write_vtk("quadratic_organ", "Sphere(1) = {0, 0, 0, 1}; Mesh.ElementOrder = 2", 0.19, liver_like)
    write_vtk("beam", "Box(1) = {0, 0, 0, 0.1, 0.02, 0.02}", 0.004, lambda point: point)
    (HERE / "actuator.msh").write_text(run_gmsh(ACTUATOR, 2.2, "msh"))
    write_stl("chambers", ACTUATOR.partition("Box(5)")[0].replace("{0, -7, 0, 58, 14, 4}", "{0, -7, -2, 58, 14, 6}"))
    (HERE / "pneunet.msh").write_text(run_gmsh(PNEUNET, 3.5, "msh"))
    (HERE / "gripper.msh").write_text(run_gmsh(GRIPPER, 3.5, "msh"))
    tube = run_gmsh(TUBE, 0.8, "msh")
    (HERE / "tube.msh").write_text(tube + helix(tube, "right_helix", 30) + helix(tube, "left_helix", -30))
    (HERE / "finger.msh").write_text(run_gmsh(FINGER, 4, "msh"))
    ventricle = run_gmsh(VENTRICLE, 12, "msh")
    (HERE / "ventricle.msh").write_text(ventricle + heart_fibres(ventricle))
