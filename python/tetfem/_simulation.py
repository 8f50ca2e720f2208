"""The state of one model on one device."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Sequence
from typing import Literal, TypeAlias, cast, get_args

import numpy as np

from . import _arguments as arguments
from . import _native
from ._arguments import AnyArray, DLPackArray, Floats, number, vector
from ._errors import InputError
from ._model import Model
from ._native import State
from ._options import Assembly, Layout, Options, options_of, stream_handle
from ._records import revive
from ._results import (
    CutRecord,
    CutShape,
    ElementResults,
    Measurements,
    Precision,
    Progress,
    Result,
    StepReport,
    Stresses,
    Wrench,
    split_elements,
    split_result,
    split_stresses,
)
from ._setup import Pose

NodalField: TypeAlias = Literal["displacement", "velocity", "internal_force"]


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


class Simulation:
    """The state of one model on one device.

    One thread at a time may use it, and another gets `BusyError`; `progress`, `cancel` and `pause` are for any thread.
    `device` is "auto", "cpu", "cuda" or "cuda:N". `stream` is a PyTorch or CuPy stream, or a stream's handle.
    """

    def __init__(
        self,
        model: Model,
        *,
        device: str = "auto",
        assembly: Assembly = "auto",
        layout: Layout = "auto",
        precision: Precision = "float",
        threads: int = 0,
        stream: object = None,
    ) -> None:
        options = options_of(device, assembly, layout, precision, threads)
        self._model = arguments.instance(model, "model", Model)
        self._native = _native.start(model._native, options, stream_handle(stream), stream)

    @property
    def model(self) -> Model:
        """The problem that it solves."""
        return self._model

    @property
    def options(self) -> Options:
        """Those in force, with nothing left "auto"."""
        return cast(Options, revive(self._native.options()))

    @property
    def device_name(self) -> str:
        """The GPU's name, or the CPU's instruction set and thread count."""
        return self._native.device_name()

    @property
    def fallback_reason(self) -> str:
        """Why the device "auto" took the CPU. Empty if it took a GPU, or if the device was named."""
        return self._native.fallback_reason()

    @property
    def time(self) -> float:
        """Simulated, s."""
        return self._native.time()

    def run(self) -> StepReport:
        """Runs what is left of the analysis."""
        return self.run_to(1)

    def run_to(self, fraction: float) -> StepReport:
        """Runs the analysis up to this fraction of its duration or its steps."""
        return cast(StepReport, revive(self._native.run_to(number(fraction, "fraction"), _on_main_thread())))

    def advance(self, seconds: float) -> StepReport:
        """Takes as many steps as stability needs or, in statics, finds the equilibrium of that much later."""
        return cast(StepReport, revive(self._native.advance(number(seconds, "seconds"), _on_main_thread())))

    def progress(self) -> Progress:
        """How far the current run has got."""
        return cast(Progress, revive(self._native.progress()))

    def cancel(self) -> None:
        """Makes the current run, or else the next, return "interrupted". Running on gives the same bits."""
        self._native.cancel()

    def pause(self) -> None:
        """As `cancel`, but the run goes on to its next check, and loses no steps."""
        self._native.pause()

    def move_tool(self, tool: int | str, pose: Pose) -> None:
        """The tool gets there at a steady rate, by the end of the next `advance` or run."""
        self._native.move_tool(self._tool(tool), arguments.instance(pose, "pose", Pose))

    def move_support(self, support: int | str, displacement: AnyArray, *, degrees: float = 0) -> None:
        """As `move_tool`. `degrees` is for a support that has a rotation; free components stay free."""
        index = self._position(support, "support")
        self._native.move_support(index, vector(displacement, "displacement"), number(degrees, "degrees"))

    def set_force(self, force: int | str, total: AnyArray) -> None:
        """Gives a force, by position or name, a new `total` (N) in place of its curve, from now on."""
        self._native.set_force(self._position(force, "force"), vector(total, "total"))

    def set_traction(self, traction: int | str, value: AnyArray) -> None:
        """As `set_force`, in Pa."""
        self._native.set_traction(self._position(traction, "traction"), vector(value, "value"))

    def set_pressure(self, pressure: int | str, value: float) -> None:
        """As `set_force`, in Pa."""
        self._native.set_pressure(self._position(pressure, "pressure"), number(value, "value"))

    def set_load(self, key: str, value: AnyArray) -> None:
        """As `set_force`, for any load, by a key such as "force[0].torque" or "cable[2].pull"."""
        self._native.set_load(arguments.instance(key, "key", str), arguments.load_value(value))

    def set_gravity(self, gravity: AnyArray) -> None:
        """As `set_force`, in m/s^2."""
        self._native.set_gravity(vector(gravity, "gravity"))

    def set_material(self, material: int | str, **constants: AnyArray) -> None:
        """Changes constants, as in `young=5e3` or `young_per_tet=moduli`, and keeps the others and the state."""
        self._native.set_material(self._position(material, "material"), arguments.constants(constants))
        self._take_model()

    def gradient(
        self,
        *,
        displacements: AnyArray | None = None,
        probes: AnyArray | None = None,
        reactions: AnyArray | None = None,
        tool_forces: AnyArray | None = None,
    ) -> dict[str, Floats]:
        """From a number's derivatives by static results, each [items][3], its derivatives by all parameters.

        The keys are such as "material[0].young", "cable[1].pull" and "tool[0].position".
        """
        given = {"displacements": displacements, "probes": probes, "reactions": reactions, "tool_forces": tool_forces}
        if all(it is None for it in given.values()):
            raise InputError(f"give the derivatives by at least one of {', '.join(given)}")
        return self._native.gradient(
            [None if it is None else arguments.vectors(it, name) for name, it in given.items()]
        )

    def grasp(self, tool: int | str, reach: float) -> int:
        """Ties to the tool the patch of the surface within `reach` (m) of it. Returns how many nodes it then holds."""
        return self._native.grasp(self._tool(tool), number(reach, "reach"))

    def release(self, tool: int | str) -> None:
        """Lets go of all that the tool has grasped."""
        self._native.release(self._tool(tool))

    def tool_wrenches(self) -> Sequence[Wrench]:
        """One for each tool, from the last step."""
        return tuple(revive(self._native.tool_wrenches()))

    def tool_pose(self, tool: int | str) -> Pose:
        """Where the tool is now."""
        return cast(Pose, revive(self._native.tool_pose(self._tool(tool))))

    def cut(self, corners: AnyArray) -> bool:
        """Parts the solid along a flat convex polygon, given in the mesh (m). Returns whether there was room."""
        return self._native.cut(arguments.vectors(corners, "corners"))

    def remove(self, tets: AnyArray) -> bool:
        """Takes away these tetrahedra of the mesh, given by a mask or by indices. Returns whether there was room."""
        mask = np.zeros(len(self._model.mesh.tets), np.uint8)
        chosen = arguments.chosen_indices(arguments.selection(tets, "tets"), "tets", len(mask), "tets")
        arguments.require_below(chosen, "tets", len(mask))
        mask[chosen] = 1
        return self._native.remove(mask)

    def count_pieces(self) -> int:
        """The number of parts that hang together by faces, in a model that can be cut."""
        return self._native.count_pieces()

    def cuts(self) -> CutRecord:
        """What `CutSkin.update` needs beside the displacements."""
        return cast(CutRecord, revive(self._native.cuts()))

    def save_state(self) -> State:
        """A copy of all that changes, for `restore_state` or `write_checkpoint`."""
        return self._native.save_state()

    def restore_state(self, state: State) -> None:
        """The state may come from any simulation of the same `Model`. It brings the materials that it had."""
        self._native.restore_state(arguments.instance(state, "state", State))
        self._take_model()

    def set_state(self, displacements: AnyArray | None = None, *, velocities: AnyArray | None = None) -> None:
        """Each is [nodes][3], or None for zeros. Prony terms and contacts forget their past."""
        nodal = self._model._nodal
        self._native.set_state(
            None if displacements is None else nodal(displacements, "displacements"),
            None if velocities is None else nodal(velocities, "velocities"),
        )

    def displacements(self) -> Floats:
        """[nodes][3], m."""
        return self._native.displacements()

    def velocities(self) -> Floats:
        """[nodes][3], m/s."""
        return self._native.velocities()

    def internal_forces(self) -> Floats:
        """[nodes][3], N: in an elastic body, the gradient of the strain energy."""
        return self._native.internal_forces()

    def elements(self) -> ElementResults:
        """Stresses and strains. Tetrahedra that were left out are at rest."""
        return split_elements(self._native.elements())

    def stresses(self) -> Stresses:
        """Smooth stresses and strains at the nodes and the probes, and the estimate of the mesh's error."""
        return split_stresses(self._native.stresses()[1])

    def result(self) -> Result:
        """All the fields, with the mid-side nodes that are not simulated interpolated."""
        _, fields = self._native.result(self._model.mesh)
        if fields["cut"] is not None:
            fields["cut"] = CutShape(**split_result(fields["cut"][1]))
        return Result(**split_result(fields))

    def device_array(self, field: NodalField = "displacement") -> DLPackArray:
        """[nodes][3] on the simulation's device and in its precision, for `from_dlpack`. It is complete on return.

        Each field has one array, which every call fills anew. A view of it keeps the simulation alive.
        """
        return self._native.device_array(arguments.choice(field, "field", get_args(NodalField)))

    def measure(self) -> Measurements:
        """Reactions, probes, actuators, tools and energies. It takes about as long as three steps."""
        measured = cast(Measurements, revive(self._native.measure()))
        if measured.energy_balance and measured.energy_balance.far_off:
            warnings.warn("the energy balance is far off; try a shorter time_step, or double precision", stacklevel=2)
        return measured

    def _tool(self, tool: int | str) -> int:
        return self._position(tool, "tool")

    def _position(self, item: int | str, kind: str) -> int:
        return self._model._position(item, kind)

    def _take_model(self) -> None:
        built = self._native.model()
        if not built.is_same_as(self._model._native):
            mesh, self._model = self._model.mesh, Model.__new__(Model)
            self._model._mesh, self._model._native = mesh, built
