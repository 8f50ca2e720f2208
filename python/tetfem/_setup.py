"""Everything about a problem except its mesh, in SI units. docs/scenes.md explains the same settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, field
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from . import _arguments as arguments
from ._arguments import AnyArray, Floats
from ._errors import InputError
from ._mesh import Surface
from ._records import CheckedRecord, Vector, check_for

CurveShape: TypeAlias = Literal["auto", "step", "linear", "smooth", "sine", "table"]
Element: TypeAlias = Literal["anp", "t4"]
Selection: TypeAlias = Annotated[AnyArray, arguments.selection]  # indices, or a boolean mask
Pairs: TypeAlias = Annotated[AnyArray, arguments.floats(None, 2)]


class Curve(CheckedRecord):
    """The factor on a load or a motion, against time. Where one is wanted, the name of a shape will do."""

    shape: CurveShape = "auto"
    _: KW_ONLY
    start: float = 0  # s
    end: float | None = None  # s; None is the end of the run
    frequency: float = 0  # of a sine, Hz
    points: Pairs | None = None  # of a table: rows of time and factor


def _curve(value: Any, name: str) -> Curve:
    return value if isinstance(value, Curve) else Curve(check_for(CurveShape)(value, name))


def _parameter(value: Any, name: str) -> float | Floats:
    terms = arguments.floats(None)(np.atleast_1d(arguments.host_array(value, name)), name)
    return float(terms[0]) if len(terms) == 1 else terms


def _directions(value: Any, name: str) -> Floats:
    array = arguments.host_array(value, name)
    return arguments.vectors(array[None] if array.ndim == 1 else array, name)


def _components(value: Any, name: str) -> tuple[float | None, ...]:
    given = value if isinstance(value, Sequence) else arguments.vector(value, name)
    if len(given) != 3:
        raise InputError(f"{name} must have 3 components, not {len(given)}")
    return tuple(None if component is None else arguments.number(component, name) for component in given)


AnyCurve: TypeAlias = Annotated[Curve | CurveShape, _curve]


class Material(CheckedRecord):
    """A model of docs/materials.md, with its parameters as keywords: `Material("yeoh", c10=500, bulk=5e4)`.

    A neo-Hookean one defaults to a soft tissue, of `young=3000` and `poisson=0.45`.
    """

    model: str
    _: KW_ONLY
    parameters: Mapping[str, Annotated[float | Floats, _parameter]]
    density: float  # kg/m^3
    tets: Selection | None  # None is all that no other material names
    young_per_tet: Annotated[Floats, arguments.floats(None)] | None  # Pa, for the whole mesh, in place of `young`
    fibres: Sequence[Annotated[Floats, _directions]]  # per family: one direction, or one for each tet of the mesh
    prony: Pairs | None  # rows of a share of the stiffness, and the time in which it relaxes

    def __init__(
        self,
        model: str = "neo-hookean",
        *,
        density: float = 1000,
        tets: AnyArray | None = None,
        young_per_tet: AnyArray | None = None,
        fibres: Sequence[AnyArray] = (),
        prony: AnyArray | None = None,
        parameters: Mapping[str, AnyArray] | None = None,
        **named_parameters: AnyArray,
    ) -> None:
        if parameters is None:
            parameters = {"young": 3000, "poisson": 0.45} if model == "neo-hookean" else {}
        merged = {**check_for(Mapping[str, object])(parameters, "Material.parameters"), **named_parameters}
        if young_per_tet is not None:
            if "young" in named_parameters:
                raise InputError("a material takes young or young_per_tet, not both")
            merged.pop("young", None)
        vars(self).update(
            model=model,
            parameters=merged,
            density=density,
            tets=tets,
            young_per_tet=young_per_tet,
            fibres=fibres,
            prony=prony,
        )
        self.__post_init__()


class Rotation(CheckedRecord):
    """Right-handed about `axis`. The support's curve scales the angle."""

    _: KW_ONLY
    axis: Vector = (0, 0, 1)
    origin: Vector = (0, 0, 0)
    degrees: float = 0


class Support(CheckedRecord):
    """Holds or moves nodes."""

    nodes: Selection
    _: KW_ONLY
    name: str = ""
    displacement: Annotated[Sequence[float | None] | Floats, _components] = (0, 0, 0)  # m; None leaves an axis free
    rotation: Rotation | None = None
    curve: AnyCurve = "auto"


class Force(CheckedRecord):
    """Shared equally among its nodes. It keeps its direction."""

    nodes: Selection
    total: Vector  # N
    _: KW_ONLY
    curve: AnyCurve = "auto"


class Traction(CheckedRecord):
    """On the boundary triangles whose three nodes are selected. It keeps its direction."""

    nodes: Selection
    value: Vector  # Pa, over the area at rest
    _: KW_ONLY
    curve: AnyCurve = "auto"


class Pressure(CheckedRecord):
    """On the boundary triangles whose three nodes are selected. It follows the deformed surface."""

    nodes: Selection
    value: float  # Pa; positive pushes on the solid
    _: KW_ONLY
    curve: AnyCurve = "auto"


class Probe(CheckedRecord):
    """A material point whose displacement `Simulation.measure` reports."""

    point: Vector  # at rest, m
    _: KW_ONLY
    name: str = ""


class Pose(CheckedRecord):
    """Takes a tool's own frame into the world's."""

    position: Vector = (0, 0, 0)  # m
    orientation: Annotated[Sequence[float] | Floats, arguments.floats(4)] = (1, 0, 0, 0)  # a quaternion, w first


class Tool(CheckedRecord):
    """A rigid body that moves as it is told. docs/tools.md gives the shapes."""

    shape: Literal["plane", "sphere", "capsule", "box", "mesh"] = "sphere"
    _: KW_ONLY
    name: str = ""
    radius: float = 0  # m
    length: float = 0  # m
    size: Vector = (0, 0, 0)  # m
    surface: Surface | None = None  # of a mesh; closed
    resolution: int = 64  # cells along the longest side of the grid of distances that stands for `surface`
    friction: float = 0
    stiffness: float = 1  # a factor on the contact's automatic stiffness
    path: Sequence[Pose] = (Pose(),)  # passed at equal intervals as the curve goes from 0 to 1
    curve: AnyCurve = "auto"


class Analysis(CheckedRecord):
    """As in a scene, it is dynamic if it has a `duration` or `steps`, unless `type` says otherwise.

    With `type="dynamic"` and neither, it is open-ended: for `Simulation.advance` and `RealTimeLoop`.
    """

    type: Literal["static", "dynamic"] | None = None
    _: KW_ONLY
    duration: float = 0  # s
    steps: int = 0
    time_step: float = 0  # the longest to take, s; 0 leaves it to stability
    damping: float = 0  # mass-proportional, 1/s
    max_added_mass: float = 0.001  # over the total mass
    energy_balance: bool = False
    tolerance: float = 1e-5  # statics: the relative force residual at which to stop
    max_iterations: int = 1_000_000  # statics: for each equilibrium

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.type is None:
            vars(self)["type"] = "dynamic" if self.duration or self.steps else "static"


class Setup(CheckedRecord):
    """Everything about a problem except its mesh."""

    _: KW_ONLY
    element: Element = "anp"
    materials: Sequence[Material] = (Material(),)
    supports: Sequence[Support] = ()
    forces: Sequence[Force] = ()
    tractions: Sequence[Traction] = ()
    pressures: Sequence[Pressure] = ()
    gravity: Vector = (0, 0, 0)  # m/s^2
    gravity_curve: AnyCurve = "auto"
    initial_velocities: Annotated[AnyArray, arguments.vectors] | None = None  # per node, m/s
    probes: Sequence[Probe] = ()
    tools: Sequence[Tool] = ()
    analysis: Analysis = field(default_factory=Analysis)
