"""The likelihood's own parameters: an offset of each set's normalisation, and a scale of its errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.likelihood import LikelihoodSettings
from mcmcpdf.data import Data
from mcmcpdf.model.likelihood.errors import error_model
from mcmcpdf.model.likelihood.whitening import Whitening

_COARSEST_RESOLUTION = 0.2  # for a set that says next to nothing about its normalisation


class Adjusted(NamedTuple):
    """χ² is the ordinary one of these predictions and residuals, plus `logarithm`."""

    predictions: Array
    residuals: Array
    logarithm: Array | float
    pull_back: Callable[[Array | float, Array], tuple[Array, Array | float]]  # to the theory, and to theta


def unadjusted(predictions: Array, values: Array) -> Adjusted:
    """For a likelihood without offsets or scales."""
    return Adjusted(predictions, values - predictions, 0.0, lambda direct, residual: (direct - residual, 0.0))


def _heavy_tailed(scores: Array) -> tuple[Array, Array]:
    """Tukey's h transform with h = 1, and its slope. It gives a normal variable tails like Cauchy's."""
    growth = np.exp(scores**2 / 2)
    return scores * growth, (1 + scores**2) * growth


class SetParameters:
    """The last columns of theta: a normal score u for each set's offset, and then each set's scale s.

    Predictions become T (1 + offset), with offset = width × u exp(u²/2). The covariance C becomes s C s.
    """

    def __init__(self, settings: LikelihoodSettings, data: Data) -> None:
        sets = len(data.sets)
        self._sizes = np.array([len(each.values) for each in data.sets])
        self._starts = np.array([points.start for points in data.slices])
        self.count = len(settings.added_parameters(sets))
        self._scores = slice(-self.count, sets - self.count or None) if settings.offsets else None
        self._scales = slice(-sets, None) if settings.error_scales else None
        if settings.offsets:
            whitening = Whitening(error_model(data, LikelihoodSettings(), None).frozen(data.values))
            precision = np.linalg.norm(whitening(self.by_point(np.eye(sets)) * data.values), axis=1)
            self.widths = settings.offsets.width / np.maximum(precision, 1 / _COARSEST_RESOLUTION)

    def by_point(self, by_set: Array) -> Array:
        """Repeat each set's column for each of its points."""
        return np.repeat(by_set, self._sizes, axis=1)

    def _by_set(self, by_point: Array) -> Array:
        return np.add.reduceat(by_point, self._starts, axis=1)

    def offsets(self, theta: Array) -> Array:
        """(n, sets), relative to the predictions."""
        if self._scores is None:
            return np.zeros((len(theta), len(self._sizes)))
        return self.widths * _heavy_tailed(theta[:, self._scores])[0]

    def scales(self, theta: Array) -> Array:
        """(n, sets): the factors on the errors."""
        return np.ones((len(theta), len(self._sizes))) if self._scales is None else theta[:, self._scales]

    def adjust(self, theta: Array, theory: Array, values: Array) -> Adjusted:
        """Apply the offsets to the `theory`, and divide the residuals by the scales."""
        factors = 1.0 if self._scores is None else self.by_point(1 + self.offsets(theta))
        predictions = theory if self._scores is None else theory * factors
        residuals, scales = values - predictions, self.scales(theta)
        if self._scales is not None:
            inverse = self.by_point(1 / scales)
            residuals *= inverse

        def pull_back(on_predictions: Array | float, on_residuals: Array) -> tuple[Array, Array]:
            gradient = np.zeros_like(theta)
            if self._scales is not None:
                gradient[:, self._scales] = (
                    2 * self._sizes - self._by_set(on_residuals * residuals)
                ) / scales
                on_residuals = on_residuals * inverse
            total = on_predictions - on_residuals
            if self._scores is not None:
                slopes = self.widths * _heavy_tailed(theta[:, self._scores])[1]
                gradient[:, self._scores] = self._by_set(total * theory) * slopes
            return total * factors, gradient

        return Adjusted(predictions, residuals, 2 * np.log(scales) @ self._sizes, pull_back)

    def features(self, columns: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The functions of theta (d, n) in which residuals and logarithms are linear, and their pull-back."""
        if self._scales is None:
            offsets, slopes = _heavy_tailed(columns[self._scores])
            return offsets, lambda weights: weights * slopes
        inverse, sets = 1 / columns[self._scales], len(self._sizes)
        offsets, slopes = _heavy_tailed(columns[self._scores or slice(0)])

        def pull_back(weights: Array) -> Array:
            on_scales = (weights[-2 * sets : -sets] * inverse + weights[-sets:]) * -inverse
            return np.concatenate([weights[: len(slopes)] * slopes, on_scales])

        return np.concatenate([offsets, inverse, np.log(inverse)]), pull_back
