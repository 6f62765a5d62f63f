"""Which parameters the prior constrains, and not the data."""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.prior.independent import Prior
from mcmcpdf.store import StoredResult
from mcmcpdf.studies.goodness import posterior_of
from mcmcpdf.studies.headline import own_parameters
from mcmcpdf.studies.pdf_summary import some_draws

_DRAWS = 20_000  # looked at, or one chain if that is longer
_POSITIVITY_DRAWS = 2000
_PRIOR_SHARE = 0.5  # of the precision
_SHIFT = 1.0  # in posterior standard deviations
# A wall counts if more than a share _PRESSED of the draws is within _NEAR standard deviations of it.
# That is so for a normal distribution cut off less than 1.9 standard deviations from its peak.
_NEAR, _PRESSED = 0.25, 0.02
_TOUCHING = 0.025  # Some draw must be this close: between two modes, a standard deviation is a long way.
_FOLLOWS = 0.7  # the correlation with a constrained observable


def _pressed(distances: Array) -> Array:
    """Which columns of distances (n, k) from a wall are held back by it."""
    spread = distances.std(axis=0)
    crowded = np.mean(distances < _NEAR * spread, axis=0) > _PRESSED
    return crowded & (distances.min(axis=0) < _TOUCHING * spread)


def _by_shape(prior: Prior, theta: Array) -> dict[int, str]:
    """For a normal posterior, the variance of the pull is the prior's share of the precision."""
    pulls = prior.pulls(theta)
    found = {}
    for index, mean, share in zip(prior.shaped.tolist(), pulls.mean(axis=0), pulls.var(axis=0), strict=True):
        if share > _PRIOR_SHARE:
            found[index] = f"its prior gives {min(share, 1):.0%} of the precision"
        elif (shift := abs(mean) * np.sqrt(share) / (1 - share)) > _SHIFT:
            found[index] = f"its prior moves it by {shift:.1f} standard deviations"
    return found


def _by_bounds(posterior: Posterior, theta: Array) -> dict[int, str]:
    sides: dict[int, list[str]] = {}
    for side, bounds in (("lower", posterior.lower), ("upper", posterior.upper)):
        finite = np.flatnonzero(np.isfinite(bounds))
        for index in finite[_pressed(np.abs(theta[:, finite] - bounds[finite]))].tolist():
            sides.setdefault(index, []).append(f"its {side} bound {bounds[index]:.4g}")
    return {index: f"it reaches {' and '.join(reached)}" for index, reached in sides.items()}


def _by_positivity(posterior: Posterior, theta: Array) -> dict[int, str]:
    """The parameters that follow an observable at its wall, and always the one that follows it best."""
    if not posterior.positivity:
        return {}
    theta = theta[:: max(1, len(theta) // _POSITIVITY_DRAWS)]
    heights = posterior.positivity.heights(theta)
    heights, size = heights[:, _pressed(heights) & (heights.std(axis=0) > 0)], theta.shape[1]
    if not heights.size:
        return {}
    correlations = np.abs(np.corrcoef(heights, theta, rowvar=False)[:-size, -size:])
    follows = correlations >= np.minimum(correlations.max(axis=1, keepdims=True), _FOLLOWS)
    return dict.fromkeys(np.flatnonzero(follows.any(axis=0)).tolist(), "positivity limits it")


def constrained_by_prior(result: StoredResult) -> dict[str, str]:
    """The card's parameters that owe their posterior to the prior or a bound, each with the reason."""
    posterior = posterior_of(result)
    if not (result.chains and (own := own_parameters(posterior))):
        return {}
    theta = some_draws(result, _DRAWS)
    with np.errstate(all="ignore"):
        causes = [
            _by_shape(posterior.prior, theta),
            _by_bounds(posterior, theta),
            _by_positivity(posterior, theta),
        ]
    return {
        name: ", and ".join(reasons)
        for index, name in enumerate(result.names)
        if name in own and (reasons := [each[index] for each in causes if index in each])
    }
