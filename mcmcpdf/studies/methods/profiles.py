"""χ² profiles of a posterior's parameters, PDF values and predictions."""

from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map, chunks
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.inference.optimise.lagrange import ProfilePoints, profile
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.studies.quantities import Quantities

_PROFILE_ROWS = 128  # in one task


def _profile_some(
    posterior: Posterior, fit: Fit, quantities: Quantities, heights: Array, indices: Array
) -> ProfilePoints:
    lowest = posterior.objective(fit.values)[0]

    def excess(theta: Array) -> tuple[Array, Array]:
        value, gradient = posterior.objective(theta)
        return value - lowest, gradient

    minimum = fit.values, fit.covariance + np.diag(1e-10 * fit.errors**2)  # positive despite rounding
    return profile(excess, quantities.each, indices, heights, minimum, (posterior.lower, posterior.upper))


def profiles(
    posterior: Posterior, fit: Fit, quantities: Quantities, heights: Array, map: Map = map
) -> ProfilePoints:
    """Each quantity's χ² profile at these signed values of √Δχ²."""
    indices = np.arange(len(quantities))
    tasks = [indices[part] for part in chunks(len(indices), max(1, _PROFILE_ROWS // len(heights)))]
    pieces = map(partial(_profile_some, posterior, fit, quantities, heights), tasks)
    columns = zip(*(vars(piece).values() for piece in pieces), strict=True)
    return ProfilePoints(*(np.concatenate(column) for column in columns))
