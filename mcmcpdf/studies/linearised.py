"""The likelihood with the quoted errors, made linear about a fit, for the tests of tension."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from mcmcpdf.analysis.tension import LinearModel
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.posterior import Posterior

_REACH = 30.0  # the width of the linear model's prior, in the fit's own errors
_STEP = 1e-4
_MOST_SAMPLES = 200


class Directions(NamedTuple):
    """The ways in which the PDFs can move. They and the centre are weighted sums over the rows of theta."""

    theta: Array
    centre: Array  # (rows,)
    weights: Array  # (directions, rows)

    @classmethod
    def of_fit(cls, posterior: Posterior, fit: Fit) -> Self:
        """Tangents along the axes of the fit's covariance, each taken on a side that is allowed."""
        variances, axes = np.linalg.eigh(fit.covariance / np.outer(fit.errors, fit.errors))
        steps = _STEP * (axes * np.sqrt(np.abs(variances))).T * fit.errors
        steps[~np.isfinite(posterior.chi2(fit.values + steps))] *= -1
        unit = np.eye(len(steps) + 1)
        return cls(
            np.vstack([fit.values, fit.values + steps]), unit[0], _REACH / _STEP * (unit[1:] - unit[0])
        )

    @classmethod
    def of_samples(cls, theta: Array) -> Self:
        """For networks, the space that their replicas span."""
        count = len(theta := theta[:_MOST_SAMPLES])
        return cls(theta, np.full(count, 1 / count), _REACH / np.sqrt(count) * (np.eye(count) - 1 / count))

    def expand(self, function: Callable[[Array], Array]) -> tuple[Array, Array]:
        """A function's central values (k,), and its slopes (k, directions)."""
        values = function(self.theta)
        return self.centre @ values, (self.weights @ values).T


def linearise(posterior: Posterior, directions: Directions) -> LinearModel:
    """Its parameters are the directions, and then the correlated errors."""
    predictions, slopes = directions.expand(posterior.predictions)
    frozen = posterior.errors.frozen(predictions)
    # The model divides by the own errors. This floor changes a point's total variance by 1e-10 at most.
    errors = np.maximum(np.sqrt(frozen.constant), 1e-5 * frozen.point_errors(frozen.measured))
    design = np.hstack([slopes, frozen.absolute]) / errors[:, None]
    return LinearModel(
        (posterior.values - predictions) / errors, design, predictions / errors, posterior.data.slices
    )
