"""A fast finite-element engine for soft solids, on CPUs and GPUs. Units are SI."""

try:
    from ._native import State
    from ._native import version as __version__
except ImportError as error:
    error.add_note(
        "tetfem uses the system's libraries, in the versions that it was built with. On Debian 12, run:\n"
        "  sudo apt-get install libevent-extra-2.1-7 libfmt9 libmetis5 libnifti2-2 libteem2 libtinyobjloader2rc10 "
        "libtomlplusplus3 libvtk9.1 libxxhash0"
    )
    raise

from ._batch import Batch
from ._errors import BusyError, Error, InputError, SettingError, SystemFailure
from ._files import (
    Scene,
    build_model,
    check_result_path,
    read_checkpoint,
    read_mesh,
    read_scene,
    read_surface,
    write_checkpoint,
    write_mesh,
    write_result,
)
from ._fit import Experiment, Fit, fit
from ._loop import RealTimeLoop
from ._mesh import Group, Mesh, Selection, Surface
from ._meshing import mesh_labels, mesh_surfaces
from ._model import CutSkin, Model, Skin, stretch_test_supports
from ._options import Options
from ._pyvista import from_pyvista, to_pyvista
from ._results import (
    CutRecord,
    CutShape,
    Drawing,
    ElementResults,
    EnergyBalance,
    ForceSample,
    LineReading,
    LoopStatistics,
    MaterialStresses,
    Measurements,
    MeshReport,
    Penetration,
    PressureReading,
    Progress,
    Reaction,
    Result,
    Snapshot,
    StepReport,
    Stresses,
    TimeStepReport,
    Wrench,
)
from ._select import select
from ._setup import (
    ActiveStress,
    Analysis,
    Cable,
    Contact,
    Curve,
    Cut,
    Cutting,
    Force,
    Material,
    Membrane,
    Pose,
    Pressure,
    Probe,
    Rotation,
    Setup,
    Spring,
    Support,
    Tie,
    Tool,
    Traction,
)
from ._simulation import Simulation
from ._view import View

__all__ = [
    "ActiveStress",
    "Analysis",
    "Batch",
    "BusyError",
    "Cable",
    "Contact",
    "Curve",
    "Cut",
    "CutRecord",
    "CutShape",
    "CutSkin",
    "Cutting",
    "Drawing",
    "ElementResults",
    "EnergyBalance",
    "Error",
    "Experiment",
    "Fit",
    "Force",
    "ForceSample",
    "Group",
    "InputError",
    "LineReading",
    "LoopStatistics",
    "Material",
    "MaterialStresses",
    "Measurements",
    "Membrane",
    "Mesh",
    "MeshReport",
    "Model",
    "Options",
    "Penetration",
    "Pose",
    "Pressure",
    "PressureReading",
    "Probe",
    "Progress",
    "Reaction",
    "RealTimeLoop",
    "Result",
    "Rotation",
    "Scene",
    "Selection",
    "SettingError",
    "Setup",
    "Simulation",
    "Skin",
    "Snapshot",
    "Spring",
    "State",
    "StepReport",
    "Stresses",
    "Support",
    "Surface",
    "SystemFailure",
    "Tie",
    "TimeStepReport",
    "Tool",
    "Traction",
    "View",
    "Wrench",
    "__version__",
    "build_model",
    "check_result_path",
    "fit",
    "from_pyvista",
    "mesh_labels",
    "mesh_surfaces",
    "read_checkpoint",
    "read_mesh",
    "read_scene",
    "read_surface",
    "select",
    "stretch_test_supports",
    "to_pyvista",
    "write_checkpoint",
    "write_mesh",
    "write_result",
]

# Tracebacks and pickles then give the public names, which stay when the files here move.
for _name in set(__all__) - {"__version__"}:
    globals()[_name].__module__ = __name__
