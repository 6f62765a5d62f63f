"""How well n replicas reproduce the data's central values, errors and correlations (Forte, PDF4LHC 2009).

Each accuracy is a root mean square over the points or their pairs: of the mean's distance from the data in
units of the error, of the standard deviation's relative error, and of the correlation's absolute error.
"""

import numpy as np

from mcmcpdf.arrays import Array

ASPECTS = ("central values", "errors", "correlations")


def _split(covariance: Array) -> tuple[Array, Array]:
    """The errors, and the correlation of each pair."""
    errors = np.sqrt(np.diag(covariance))
    return errors, (covariance / np.outer(errors, errors))[np.triu_indices(len(errors), 1)]


def _mean_square(values: Array) -> float:
    return float(values @ values / max(len(values), 1))


def measured_accuracy(replicas: Array, values: Array, covariance: Array) -> Array:
    """The accuracy of each of ASPECTS for replicas (n, points)."""
    errors, correlations = _split(covariance)
    spreads, found = _split(np.atleast_2d(np.cov(replicas.T)))
    misses = ((replicas.mean(axis=0) - values) / errors, spreads / errors - 1, found - correlations)
    return np.sqrt([_mean_square(each) for each in misses])


def _unit_variances(covariance: Array) -> Array:
    """n times the variance of each estimate, for many normal replicas: 1, 1/2 and (1 - ρ²)²."""
    return np.array([1, 0.5, _mean_square(1 - _split(covariance)[1] ** 2)])


def expected_accuracy(count: int, covariance: Array) -> Array:
    """The accuracy of each of ASPECTS that `count` normal replicas reach on average."""
    return np.sqrt(_unit_variances(covariance) / count)


def replicas_needed(accuracy: float, covariance: Array) -> Array:
    """How many replicas reach this accuracy, for each of ASPECTS."""
    return np.ceil(_unit_variances(covariance) / accuracy**2 - 1e-9).clip(min=2).astype(int)
