"""A static equilibrium as a function that PyTorch can differentiate. Only this module needs PyTorch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from ._errors import InputError
from ._parameters import advance_or_raise, set_parameters
from ._simulation import Simulation

__all__ = ["Equilibrium", "equilibrium"]


class Equilibrium(NamedTuple):
    """Each is [items][3], in double precision, and on the device of the first parameter."""

    displacements: torch.Tensor
    probes: torch.Tensor
    reactions: torch.Tensor
    tool_forces: torch.Tensor


class _Solve(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, simulation: Simulation, keys: list[str], *values: torch.Tensor) -> tuple[torch.Tensor, ...]:
        set_parameters(simulation, {key: it.detach().cpu().numpy() for key, it in zip(keys, values, strict=True)})
        advance_or_raise(simulation, None)
        ctx.simulation, ctx.keys, ctx.state = simulation, keys, simulation.save_state()
        ctx.save_for_backward(*values)
        measured = simulation.measure()
        forces = ([it.force for it in items] for items in (measured.reactions, measured.tools))
        results: tuple[Any, ...] = (simulation.displacements(), measured.probes, *forces)
        return tuple(torch.tensor(np.reshape(rows, (-1, 3)), device=values[0].device) for rows in results)

    @staticmethod
    def backward(ctx: Any, *weights: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise InputError("an equilibrium has no second derivatives")
        simulation = ctx.simulation
        present = simulation.save_state()  # it may have solved other things since
        simulation.restore_state(ctx.state)
        try:
            named = zip(Equilibrium._fields, weights, strict=True)
            gradient = simulation.gradient(**{name: it.cpu().numpy() for name, it in named})
        finally:
            simulation.restore_state(present)
        pairs = zip(ctx.keys, ctx.saved_tensors, strict=True)
        return None, None, *(torch.as_tensor(gradient[key]).to(value).reshape(value.shape) for key, value in pairs)


def equilibrium(simulation: Simulation, parameters: Mapping[str, torch.Tensor]) -> Equilibrium:
    """Sets the parameters, by the keys of `Simulation.gradient`, and solves on from the simulation's last state."""
    if not parameters or not all(isinstance(it, torch.Tensor) for it in parameters.values()):
        raise InputError("parameters must be a dict of at least one tensor")
    return Equilibrium(*_Solve.apply(simulation, list(parameters), *parameters.values()))
