"""The likelihood with the quoted errors, made linear about a fit, for the tests of tension."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from mcmcpdf.analysis.tension import LinearModel
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.likelihood.whitening import Whitening
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.studies.precision import Precision

_REACH = 30.0  # the width that stands for a flat prior, in the fit's own errors
_STEP = 1e-4
_MOST_SAMPLES = 200


class Directions(NamedTuple):
    """The ways in which the PDFs can move, each by one standard deviation of the linear model's prior.

    They and the centre are weighted sums over the rows of theta.
    """

    theta: Array
    centre: Array  # (rows,)
    weights: Array  # (directions, rows)
    prior_mean: Array  # (directions,): how far along each the prior's peak lies from the centre

    @classmethod
    def of_fit(cls, posterior: Posterior, fit: Fit) -> Self:
        """Tangents at the fit, each taken on a side that is allowed.

        The prior is the card's, made normal about the fit. Where that is flat, a very wide one stands in.
        """
        variances, axes = np.linalg.eigh(fit.covariance / np.outer(fit.errors, fit.errors))
        errors = (axes * np.sqrt(np.abs(variances))).T * fit.errors
        precisions, turn = np.linalg.eigh(errors @ Precision.at(posterior, fit.values).prior @ errors.T)
        steps, widths = _STEP * turn.T @ errors, (precisions.clip(min=0) + _REACH**-2) ** -0.5
        steps[~np.isfinite(posterior.chi2(fit.values + steps))] *= -1
        unit, lengths = np.eye(len(steps) + 1), widths[:, None] / _STEP
        slope = posterior.penalty(fit.values[None])[1][0] / 2
        theta = np.vstack([fit.values, fit.values + steps])
        return cls(theta, unit[0], lengths * (unit[1:] - unit[0]), -(lengths * steps) @ slope)

    @classmethod
    def of_samples(cls, theta: Array) -> Self:
        """For networks, the space that their replicas span."""
        count = len(theta := theta[:_MOST_SAMPLES])
        weights = _REACH / np.sqrt(count) * (np.eye(count) - 1 / count)
        return cls(theta, np.full(count, 1 / count), weights, np.zeros(count))

    def expand(self, function: Callable[[Array], Array]) -> tuple[Array, Array]:
        """A function's central values (k,), and its slopes (k, directions)."""
        values = function(self.theta)
        return self.centre @ values, (self.weights @ values).T


def linearise(posterior: Posterior, directions: Directions) -> LinearModel:
    """Its parameters are the directions, and then the correlated errors that several sets share.

    Each set is whitened with its other errors, which keeps the model small.
    """
    predictions, slopes = directions.expand(posterior.predictions)
    frozen, slices = posterior.errors.frozen(predictions), posterior.data.slices
    # The whitening may divide by the own errors. This floor changes a total variance by 1e-10 at most.
    floor = (1e-5 * frozen.point_errors(frozen.measured)) ** 2
    frozen = replace(frozen, constant=np.maximum(frozen.constant, floor))
    moved = np.array([frozen.absolute[points].any(axis=0) for points in slices])
    shared = moved.sum(axis=0) > 1
    residuals = posterior.values - predictions - slopes @ directions.prior_mean
    table = np.column_stack([residuals, predictions, slopes, frozen.absolute[:, shared]])
    for points, sources in zip(slices, moved, strict=True):
        table[points] = Whitening(frozen.part(points, np.flatnonzero(sources & ~shared)))(table[points].T).T
    return LinearModel(table[:, 0], table[:, 2:], table[:, 1], slices)
