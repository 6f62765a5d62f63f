"""Starting points for minimisers."""

from itertools import product

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.descent import sizes_of
from mcmcpdf.model.posterior import Posterior

_LEAPS = (-0.1, 20.0)  # factors on a parameter
_OFFSET_SCORES = (-2.0, 2.0)  # 15 widths of its prior either way
_TOWARDS_BOUND = 0.95  # the share of the way, where a step would cross it
_WIDE_PRIOR = 5.0  # in sizes of its parameter: a prior this wide leaves room for a leap
_REMOTE_BOUND = 100.0  # in sizes of its parameter: a bound further off than this stands for "no limit"


def _allowed(posterior: Posterior, points: Array) -> Array:
    with np.errstate(all="ignore"):
        values, allowed, _ = posterior.predictor.parametrisation.node_values(points)
    return allowed & np.isfinite(values).all(axis=1)


def prior_widths(posterior: Posterior, centre: Array) -> Array:
    """How far its prior lets each parameter move from `centre`; infinite if that is flat, or as good as."""
    prior, widths = posterior.prior, np.full(len(centre), np.inf)
    widths[prior.shaped] = prior.widths * np.where(prior.logarithmic, centre[prior.shaped], 1)
    return np.where(widths <= _WIDE_PRIOR * sizes_of(centre), widths, np.inf)


def scatter(posterior: Posterior, centre: Array, spreads: Array, generator: np.random.Generator) -> Array:
    """One allowed point for each of the `spreads`, which are in widths of the priors, or else in sizes."""
    widths = prior_widths(posterior, centre)
    sizes = np.minimum(
        np.where(np.isinf(widths), sizes_of(centre), widths), posterior.upper - posterior.lower
    )
    points = np.tile(centre, (len(spreads), 1))
    waiting = np.arange(len(spreads))
    for shrink in 0.7 ** np.arange(20):
        trials = centre + shrink * spreads[waiting, None] * sizes * generator.standard_normal(
            (len(waiting), len(centre))
        )
        share = generator.uniform(0.05, 0.95, trials.shape)
        edges = np.clip(trials, posterior.lower, posterior.upper)
        trials = np.where(edges == trials, trials, centre + share * (edges - centre))
        allowed = _allowed(posterior, trials)
        points[waiting[allowed]] = trials[allowed]
        waiting = waiting[~allowed]
        if not len(waiting):
            break
    return points


def _moved(posterior: Posterior, centre: Array, steps: Array) -> Array:
    """The allowed points among these steps from the centre."""
    reach = np.clip(centre + steps, posterior.lower, posterior.upper) - centre
    trials = centre + np.where(np.isclose(reach, steps), 1, _TOWARDS_BOUND) * reach
    return trials[_allowed(posterior, trials)] if len(trials) else trials


def across_ranges(posterior: Posterior, centre: Array, count: int, generator: np.random.Generator) -> Array:
    """Up to `count` points whose parameters lie anywhere between their bounds, if both of those are near."""
    lower, upper = posterior.prior.lower, posterior.prior.upper
    ranged = (upper - lower < _REMOTE_BOUND * sizes_of(centre)) & np.isinf(prior_widths(posterior, centre))
    steps = np.zeros((count if ranged.any() else 0, len(centre)))
    steps[:, ranged] = (
        generator.uniform(lower[ranged], upper[ranged], (len(steps), ranged.sum())) - centre[ranged]
    )
    return _moved(posterior, centre, steps)


def leaps(posterior: Posterior, centre: Array) -> Array:
    """Points at which one parameter is far larger, or small and of the other sign, if its prior lets it.

    A term then takes another role: (1 - x)^C confines it to small x, or E x² turns from a bump into a dip.
    Or one set takes the blame for a tension, alone or beside the others: its offset is far out in its tail.
    """
    free = np.isinf(prior_widths(posterior, centre))
    steps = [np.diag((factor - 1) * centre)[free] for factor in _LEAPS]
    offsets = np.eye(len(centre))[posterior.columns.offsets]
    blameless = centre * (1 - offsets.sum(axis=0))
    for base, score in product((centre, blameless), _OFFSET_SCORES):
        steps.append(base + offsets * (score - base) - centre)
    return _moved(posterior, centre, np.vstack(steps))


def crossings(posterior: Posterior, minima: Array, most: int, generator: np.random.Generator) -> Array:
    """Points that take each parameter from that of two minima which changes it more from the first.

    Minima multiply: each flavour has its few alternative shapes, nearly whatever the others' are.
    """
    steps = minima[1:] - minima[0]
    first, second = (steps[rows] for rows in np.triu_indices(len(steps), 1))
    crossed = np.where(np.abs(first) > np.abs(second), first, second)
    return _moved(posterior, minima[0], generator.permutation(crossed)[:most])
