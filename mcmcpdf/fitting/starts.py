"""Starting points for minimisers."""

from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.arrays import Array

if TYPE_CHECKING:
    from mcmcpdf.model.posterior import Posterior

_TYPICAL_SIZE = 0.2  # of a parameter that starts at zero
_LEAPS = (-0.1, 20.0)
_TOWARDS_BOUND = 0.95  # the share of the way, where a step would cross it


def _allowed(posterior: "Posterior", points: Array) -> Array:
    with np.errstate(all="ignore"):
        values, allowed, _ = posterior.predictor.parametrisation.node_values(points)
    return allowed & np.isfinite(values).all(axis=1)


def scatter(posterior: "Posterior", centre: Array, spreads: Array, generator: np.random.Generator) -> Array:
    """One allowed point for each entry of `spreads`, which are relative to the parameters' own sizes."""
    sizes = np.minimum(np.abs(centre) + _TYPICAL_SIZE, posterior.upper - posterior.lower)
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


def _moved(posterior: "Posterior", centre: Array, steps: Array) -> Array:
    """The centre, and the allowed points among these steps from it."""
    reach = np.clip(centre + steps, posterior.lower, posterior.upper) - centre
    trials = centre + np.where(np.isclose(reach, steps), 1, _TOWARDS_BOUND) * reach
    return np.vstack([centre, trials[_allowed(posterior, trials)]])


def leaps(posterior: "Posterior", centre: Array) -> Array:
    """The centre, and points at which one parameter is far larger, or small and of the other sign.

    A term then takes another role: (1 - x)^C confines it to small x, or E x² turns from a bump into a dip.
    """
    return _moved(posterior, centre, np.vstack([np.diag((factor - 1) * centre) for factor in _LEAPS]))


def crossings(posterior: "Posterior", minima: Array, most: int, generator: np.random.Generator) -> Array:
    """The first minimum, and points that take each parameter from that of two others which changes it more.

    Minima multiply: each flavour has its few alternative shapes, nearly whatever the others' are.
    """
    steps = minima[1:] - minima[0]
    first, second = (steps[rows] for rows in np.triu_indices(len(steps), 1))
    crossed = np.where(np.abs(first) > np.abs(second), first, second)
    return _moved(posterior, minima[0], generator.permutation(crossed)[:most])
