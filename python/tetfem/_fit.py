"""Material constants from measured curves, by least squares."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any

import numpy as np

from . import _arguments as arguments
from ._arguments import AnyArray, Floats
from ._columns import Column, find_column
from ._errors import Error, InputError
from ._model import Model
from ._parameters import Unsolved, advance_or_raise, set_parameters
from ._records import CheckedRecord, Record
from ._simulation import Simulation

_Samples = Annotated[Any, arguments.floats(None)]

_DIFFERENCE = 1e-3  # of a constant: far above the noise of a solve, and central differences err by its square
_UNLIKELY = 1e-3  # the chance that noise alone leaves such residuals
_VAGUE = 10  # an error over its constant, beyond which the slope may be the noise of a solve
_UNDETERMINED = 1e-5  # of the largest singular value, or of the curves; the Jacobian is no more exact than this


class Experiment(CheckedRecord):
    """A model of a test, and what was measured at rising `times` (s).

    `curves` are named as a history's columns, such as "probe_fz". `noise` has the standard deviation of each curve's
    samples, in its unit.
    """

    model: Model
    _: KW_ONLY
    times: _Samples
    curves: Mapping[str, _Samples]
    noise: Mapping[str, float] | None = None


class Fit(Record):
    """What `fit` found. An error is infinite if the curves do not determine that constant."""

    _: KW_ONLY
    values: Mapping[str, Any]  # by the keys of the guess, and in its shapes
    errors: Mapping[str, Any]  # one standard deviation of each
    correlations: Floats  # between all numbers of the guess, in its order
    curves: Sequence[Mapping[str, Floats]]  # of each experiment, with those values
    misfit: float  # the root mean square of the residuals, each over its curve's noise, or else over its largest sample
    converged: bool
    message: str


class _Residuals:
    """Of one experiment, for constants in the units of the guess's numbers."""

    def __init__(self, experiment: Experiment, options: dict[str, Any]) -> None:
        self.model, self.times, self.options = experiment.model, experiment.times, options
        self.names = list(experiment.curves)
        self.columns = [find_column(self.model, name) for name in self.names]
        if not self.names or len(self.times) == 0 or not np.all(np.diff(self.times) > 0) or not self.times[0] >= 0:
            raise InputError("an experiment needs a curve, and times that rise from 0 or later")
        analysis = self.model.setup.analysis
        if self.times[-1] > (1 + 1e-9) * (analysis.duration or (1 if analysis.type == "static" else np.inf)):
            raise InputError(f"the times go past the end of the analysis, at {analysis.duration or 1:g} s")
        for name, samples in experiment.curves.items():
            if not np.isfinite(arguments.shaped(samples, f"curves[{name!r}]", self.times.shape)).all():
                raise InputError(f"curves[{name!r}] is not finite")
        self.measured = np.column_stack(list(experiment.curves.values()))
        noise = experiment.noise
        if noise is not None and (set(noise) != set(self.names) or not all(0 < it < np.inf for it in noise.values())):
            raise InputError(f"noise must have a number above 0 for each of {self.names}")
        peaks = np.abs(self.measured).max(axis=0)
        self.scales = np.where(peaks > 0, peaks, 1) if noise is None else np.array([noise[it] for it in self.names])

    def _states(self, values: Mapping[str, Floats]) -> Iterator[Simulation]:
        simulation = Simulation(self.model, **self.options)
        set_parameters(simulation, values)
        for time in self.times:
            if time > simulation.time:
                advance_or_raise(simulation, time - simulation.time)
            yield simulation

    def simulate(self, values: Mapping[str, Floats]) -> Floats:
        """[times][curves]."""
        measured = (simulation.measure() for simulation in self._states(values))
        return np.array([[column.read(now) for column in self.columns] for now in measured])

    def __call__(self, values: Mapping[str, Floats]) -> Floats:
        return np.ravel((self.simulate(values) - self.measured) / self.scales)

    def adjoint_jacobian(self, values: Mapping[str, Floats]) -> Floats:
        """Raises `InputError` where there is no gradient."""

        def row(simulation: Simulation, column: Column) -> Floats:
            if simulation.time == 0:  # nothing has been solved
                return np.zeros(sum(np.size(value) for value in values.values()))
            gradient = simulation.gradient(**column.weights(self.model))
            return np.concatenate([np.ravel(gradient[key]) for key in values])

        pairs = list(zip(self.columns, self.scales, strict=True))
        return np.array([row(now, column) / scale for now in self._states(values) for column, scale in pairs])


class _Problem:
    """The unknowns are the constants over the sizes of their guesses, so all are near 1."""

    def __init__(self, experiments: list[_Residuals], guess: Mapping[str, AnyArray]) -> None:
        self.experiments = experiments
        self.shapes = {key: arguments.host_array(value, key).shape for key, value in guess.items()}
        self.start = np.concatenate([arguments.load_value(value) for value in guess.values()])
        self.sizes = np.where(self.start == 0, 1, np.abs(self.start))
        self.count = sum(it.measured.size for it in experiments)
        # Each curve costs the adjoint method one solve, and each constant costs differences two.
        self.by_adjoint = [len(it.columns) <= 2 * len(self.start) for it in experiments]

    def split(self, numbers: Floats) -> dict[str, Any]:
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self.shapes.values()])
        parts = zip(self.shapes.items(), np.split(numbers, ends[:-1]), strict=True)
        return {key: part if shape else float(part[0]) for (key, shape), part in parts}

    def residuals(self, unknowns: Floats) -> Floats:
        try:
            return np.concatenate([it(self.split(unknowns * self.sizes)) for it in self.experiments])
        except (InputError, Unsolved):
            return np.full(self.count, np.inf)  # SciPy then takes a shorter step

    def jacobian(self, unknowns: Floats) -> Floats:
        return np.vstack([self._block(index, unknowns) for index in range(len(self.experiments))])

    def _block(self, index: int, unknowns: Floats) -> Floats:
        experiment = self.experiments[index]
        if self.by_adjoint[index]:
            try:
                return experiment.adjoint_jacobian(self.split(unknowns * self.sizes)) * self.sizes
            except InputError:
                self.by_adjoint[index] = False
        steps = np.diag(_DIFFERENCE * np.maximum(np.abs(unknowns), 0.1))
        return np.column_stack([self._difference(experiment, unknowns, step) for step in steps])

    def _difference(self, experiment: _Residuals, unknowns: Floats, step: Floats) -> Floats:
        """It is one-sided beside an impossible value."""
        ends = []
        for side in 1, -1, 0:
            try:
                ends.append((side, experiment(self.split((unknowns + side * step) * self.sizes))))
            except (InputError, Unsolved):
                continue
            if len(ends) == 2:
                return (ends[0][1] - ends[1][1]) / float((ends[0][0] - ends[1][0]) * step.sum())
        raise Error(f"the model cannot be solved on either side of {self.split(unknowns * self.sizes)}")


def _uncertainty(jacobian: Floats, variance: float, size: float) -> tuple[Floats, Floats]:
    """Standard deviations and correlations. `size` is the norm of the weighted samples."""
    _, singular, directions = np.linalg.svd(jacobian, full_matrices=False)
    floor = _UNDETERMINED * max(singular[0], size) or 1
    factors = directions.T / np.maximum(singular, floor)
    covariance = factors @ factors.T
    deviations = np.sqrt(np.diag(covariance))
    is_free = (np.abs(directions[singular < floor]) > 0.01).any(axis=0)
    return np.where(is_free, np.inf, np.sqrt(variance) * deviations), covariance / np.outer(deviations, deviations)


def _why_short_of_minimum(relative_errors: Mapping[str, Any]) -> str:
    vague = " and ".join(key for key, error in relative_errors.items() if np.any(error > _VAGUE))
    if vague:
        return f"The curves hardly depend on {vague}. Add another kind of test, or fit the others alone."
    return "It stopped short of a minimum. Check the samples' units, signs and times, and try other guesses."


def _fit_from(
    parts: list[_Residuals], guess: Mapping[str, AnyArray], bounds: Mapping[str, tuple[float, float]], has_noise: bool
) -> Fit:
    from scipy.optimize import least_squares
    from scipy.special import chdtrc

    if not guess or not all(re.fullmatch(r"material\[\d+\]\.(?!young_per_tet)\w+", str(key)) for key in guess):
        raise InputError(f"the keys of guess must be constants, as in 'material[0].young', not {list(guess)}")
    problem = _Problem(parts, guess)
    freedom = problem.count - len(problem.start)
    if freedom < 1:
        raise InputError(f"a fit needs more samples than constants, not {problem.count} for {len(problem.start)}")
    if not set(bounds) <= set(guess):
        raise InputError(f"bounds has keys that guess has not: {sorted(set(bounds) - set(guess))}")
    limits = [bounds.get(key, (-np.inf, np.inf)) for key in guess for _ in arguments.load_value(guess[key])]
    low, high = arguments.floats(None, 2)(limits, "bounds").T / problem.sizes
    start = problem.start / problem.sizes
    if not np.all((low <= start) & (start <= high) & (low < high)):
        raise InputError("each guess must lie between its bounds")
    for part in parts:
        part.simulate(problem.split(problem.start))  # a bad guess gets its own message

    found = least_squares(problem.residuals, start, problem.jacobian, (low, high), ftol=1e-6, xtol=1e-6, gtol=None)
    variance = 2 * found.cost / freedom
    size = float(np.linalg.norm([np.linalg.norm(part.measured / part.scales) for part in parts]))
    errors, correlations = _uncertainty(found.jac, max(variance, 1) if has_noise else variance, size)
    values = problem.split(found.x * problem.sizes)
    # Short steps also end the search at the edge of what can be solved. At a minimum, Gauss-Newton has no step left.
    free = found.active_mask == 0
    step = np.linalg.lstsq(found.jac[:, free], found.fun, rcond=_UNDETERMINED)[0]
    fault = "" if found.success else found.message
    if not np.all(np.abs(step) <= np.maximum(0.1 * errors[free], 1e-3)):
        fault = _why_short_of_minimum(problem.split(errors / np.maximum(np.abs(found.x), 1)))
    elif not free.all():
        fault = "A constant has ended on its bound, where its error means little."
    elif has_noise and chdtrc(freedom, 2 * found.cost) < _UNLIKELY:
        fault = "The curves miss the samples by more than their noise. Try other guesses, or another model."
    return Fit(
        values=values,
        errors=problem.split(errors * problem.sizes),
        correlations=correlations,
        curves=tuple(dict(zip(part.names, part.simulate(values).T, strict=True)) for part in parts),
        misfit=float(np.sqrt(np.mean(found.fun**2))),
        converged=not fault,
        message=fault or "It has reached a minimum.",
    )


def fit(
    experiments: Experiment | Sequence[Experiment],
    guess: Mapping[str, AnyArray] | Sequence[Mapping[str, AnyArray]],
    *,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    device: str = "auto",
    threads: int = 0,
) -> Fit:
    """Fits the constants of `guess`, such as {"material[0].young": 3000}, to all experiments at once. It needs SciPy.

    From a list of guesses it returns the best fit.
    """
    given = list(experiments) if isinstance(experiments, Sequence) else [experiments]
    options = {"device": device, "threads": threads, "precision": "double"}
    parts = [_Residuals(arguments.instance(it, "experiment", Experiment), options) for it in given]
    if len({it.noise is None for it in given}) != 1:
        raise InputError("give at least one experiment, and give noise for all or for none")
    guesses: list[Any] = list(guess) if isinstance(guess, Sequence) and guess else [guess]
    if not all(isinstance(it, Mapping) for it in guesses):
        raise InputError("guess must be a dict, or a list of dicts")
    fits = (_fit_from(parts, it, bounds or {}, given[0].noise is not None) for it in guesses)
    best = min(fits, key=lambda it: it.misfit)
    if not best.converged:
        warnings.warn(f"the fit has not converged. {best.message}", stacklevel=2)
    return best
