"""What the library raises. The extension module makes these, so they have no constructors of their own."""


class Error(Exception):
    """The base of tetfem's errors."""


class InputError(Error, ValueError):
    """A mesh, setting or argument is wrong. The message names it."""


class SettingError(InputError):
    """A part of a `Setup` is wrong."""

    setting: str  # as a scene file would reach it, such as "material[1].poisson"


class SystemFailure(Error, RuntimeError):
    """The GPU, the file system or a library failed."""


class BusyError(Error, RuntimeError):
    """Another thread, or a real-time loop, is using the simulation."""
