"""Looking for modes that nobody knew of, by descending from many draws of the prior.

Tempering alone would lose a narrow mode far from its reference: no particle would be near it in time.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.inference.optimise.hessian import within_one_sigma
from mcmcpdf.inference.smc.reference import Distribution
from mcmcpdf.inference.target import Problem
from mcmcpdf.inference.warm_up.rounds import Mode

_BLOCKS = 8
_STARTS = 32  # in a block
# Some starts are drawn in towards the best peak: in many dimensions, nearly all of the prior is far out.
_REACHES = np.minimum(np.geomspace(0.15, 3, _STARTS), 1)
_RESTARTS = 8
_DEPTH = 25.0  # in ln(density) below the highest peak; and three more for each dimension, as wide modes gain
_NEGLIGIBLE_MASS = 1e-4  # relative to the heaviest mode, in the Gaussian approximation


def _objective(problem: Problem, theta: Array, rows: Array) -> tuple[Array, Array]:
    theta = np.clip(theta, problem.lower, problem.upper)
    return -2 * problem.target.log_density(theta), -2 * problem.target.gradient(theta)


def _covariance(problem: Problem, peak: Array, spread: Array) -> Array:
    """The inverse Hessian, no wider than the prior's `spread`, nor than the slope against a bound allows."""
    steps = 1e-6 * np.minimum(spread, np.abs(peak) + 0.1)
    steps *= np.where(problem.upper - peak > peak - problem.lower, 1, -1)
    gradients = problem.target.gradient(np.vstack([peak, peak + np.diag(steps)])) * spread
    hessian = (gradients[0] - gradients[1:]) * (spread / steps)[:, None]
    curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2 + np.diag(gradients[0] ** 2))
    frame = spread[:, None] * directions / np.sqrt(np.abs(curvatures) + 1)
    return frame @ frame.T


def _is_new(peak: Array, modes: Sequence[Mode]) -> bool:
    return not any(within_one_sigma(peak, *mode) for mode in modes)


def _spread(draws: Array) -> Array:
    return np.subtract(*np.quantile(draws, [0.84, 0.16], axis=0)) / 2


def _scout(
    problem: Problem,
    prior: Distribution,
    centre: Array,
    approach: Callable[[Array], Array] | None,
    seed: np.random.SeedSequence,
) -> list[tuple[Array, Array]]:
    """The distinct peaks that one block of starts leads to, with their covariances."""
    starts = prior.draw(_STARTS, np.random.default_rng(seed))
    spread = _spread(starts)
    starts = centre + _REACHES[:, None] * (starts - centre)
    if approach:
        starts = approach(starts)
        heights = problem.target.log_density(starts)
        starts = starts[heights >= heights.max() - _DEPTH - 3 * len(spread)]
        starts = starts[np.unique((starts / spread).round(2), axis=0, return_index=True)[1]]
    descent = minimise(partial(_objective, problem), starts, problem.lower, problem.upper, restarts=_RESTARTS)
    modes: list[Mode] = []
    for row in np.argsort(descent.chi2):
        if descent.converged[row] and _is_new(descent.values[row], modes):
            modes.append(Mode(descent.values[row], _covariance(problem, descent.values[row], spread)))
    return [(mode.values, mode.covariance) for mode in modes]


def find_modes(
    problem: Problem,
    prior: Distribution,
    known: Sequence[Array],
    seed: np.random.SeedSequence,
    map: Map = map,
    approach: Callable[[Array], Array] | None = None,
) -> list[Mode]:
    """The modes at the `known` peaks and at new ones that carry weight, heaviest first.

    `approach` takes starts to about the minima, if there is a cheaper way than the target's gradient.
    """
    spread = _spread(prior.draw(_STARTS, np.random.default_rng(seed)))
    modes = [Mode(peak, _covariance(problem, peak, spread)) for peak in known]
    for block in map(partial(_scout, problem, prior, known[0], approach), seed.spawn(_BLOCKS)):
        for peak, covariance in block:
            if _is_new(peak, modes):
                modes.append(Mode(peak, covariance))
    peaks, covariances = (np.array(column) for column in zip(*modes, strict=True))
    log_masses = problem.target.log_density(peaks) + np.linalg.slogdet(covariances)[1] / 2
    least = log_masses.max() + np.log(_NEGLIGIBLE_MASS)
    return [modes[index] for index in np.argsort(-log_masses) if log_masses[index] > least]
