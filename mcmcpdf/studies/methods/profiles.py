"""χ² profiles of a posterior's parameters, PDF values and predictions."""

from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map, chunks
from mcmcpdf.fitting.local import FEW_PARAMETERS, Descender
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.inference.optimise.lagrange import ProfilePoints, profile
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.studies.quantities import Quantities

_ROWS_FOR_FEW, _ROWS_FOR_MANY = 128, 32  # points of profiles in one task, by the number of parameters


def _profile_some(
    descender: Descender, fit: Fit, quantities: Quantities, heights: Array, indices: Array
) -> ProfilePoints:
    posterior = descender.posterior
    lowest = posterior.objective(fit.values)[0]

    def excess(theta: Array) -> tuple[Array, Array]:
        value, gradient = posterior.objective(theta)
        return value - lowest, gradient

    minimum, bounds = (fit.values, fit.covariance), (posterior.lower, posterior.upper)
    solver = descender.on if len(fit.values) > FEW_PARAMETERS else None
    return profile(excess, quantities.each, indices, heights, minimum, bounds, solver)


def profiles(
    posterior: Posterior, fit: Fit, quantities: Quantities, heights: Array, map: Map = map
) -> ProfilePoints:
    """Each quantity's χ² profile at these signed values of √Δχ²."""
    indices = np.arange(len(quantities))
    rows = _ROWS_FOR_FEW if len(fit.values) <= FEW_PARAMETERS else _ROWS_FOR_MANY
    tasks = [indices[part] for part in chunks(len(indices), max(1, rows // len(heights)))]
    pieces = map(partial(_profile_some, Descender(posterior, fit.values), fit, quantities, heights), tasks)
    columns = zip(*(vars(piece).values() for piece in pieces), strict=True)
    return ProfilePoints(*(np.concatenate(column) for column in columns))
