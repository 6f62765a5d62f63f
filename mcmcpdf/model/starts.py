"""Starting points for minimisers."""

from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.arrays import Array

if TYPE_CHECKING:
    from mcmcpdf.model.posterior import Posterior

_TYPICAL_SIZE = 0.2  # of a parameter that starts at zero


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
        with np.errstate(all="ignore"):
            values, allowed, _ = posterior.predictor.parametrisation.node_values(trials)
        allowed &= np.isfinite(values).all(axis=1)
        points[waiting[allowed]] = trials[allowed]
        waiting = waiting[~allowed]
        if not len(waiting):
            break
    return points
