"""A likelihood with heavy tails, under which an outlying point loses its pull."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.student import Student
from mcmcpdf.model.likelihood.errors import ErrorModel
from mcmcpdf.model.likelihood.gaussian import Chi2Parts, Likelihood
from mcmcpdf.model.likelihood.whitening import Whitening


def student_terms(whitened: Array, degrees: float) -> Array:
    """-2 ln of Student's density at each whitened residual, less that at zero."""
    return (degrees + 1) * np.log1p(whitened**2 / degrees)


def student_slopes(whitened: Array, degrees: float) -> Array:
    """The derivatives of `student_terms`."""
    return 2 * (degrees + 1) * whitened / (degrees + whitened**2)


class StudentLikelihood:
    """Each whitened residual z follows Student's t: χ² = Σ (ν + 1) ln(1 + z²/ν) plus a constant.

    The covariance is frozen at `t0`. The constant makes exp(-χ²/2) a density in the data with the same
    normalisation as the Gaussian likelihood's, which it becomes for large ν.
    """

    def __init__(self, errors: ErrorModel, t0: Array, degrees: float, reference: Array) -> None:
        self._frozen, self._degrees, self._t0, self._reference = errors.frozen(t0), degrees, t0, reference
        self._whitening = Whitening(self._frozen)
        peak = Student(degrees, 1).log_peak + math.log(2 * math.pi) / 2  # relative to a normal's
        self._constants = np.log(errors.growth(self._frozen.constant)) - 2 * peak

    def _terms(self, whitened: Array) -> Array:
        return student_terms(whitened, self._degrees) + self._constants

    def evaluate(
        self, predictions: Array, residuals: Array, with_derivatives: bool
    ) -> tuple[Array, Callable[[], tuple[Array, Array]]]:
        """As `Likelihood.evaluate`."""
        whitened = self._whitening(residuals)

        def derivatives() -> tuple[Array, Array]:
            slopes = student_slopes(whitened, self._degrees)
            return np.zeros_like(predictions), self._whitening.pull_back(slopes)

        return self._terms(whitened).sum(axis=1), derivatives

    def parts(self, predictions: Array, residuals: Array) -> Chi2Parts:
        """The Gaussian pulls and shifts. The logarithms hold what the heavy tails change."""
        whitened = self._whitening(residuals)
        parts = self._gaussian.parts(predictions, residuals)
        return parts._replace(logarithms=self._terms(whitened) - whitened**2)

    @cached_property
    def _gaussian(self) -> Likelihood:
        return Likelihood(self._frozen, self._t0, self._reference)

    def whitening(self, residuals: Array) -> Array:
        """Whitened residuals, weighted so that their squares curve like χ² at the reference residuals."""
        squares = self._whitening(self._reference) ** 2
        curvature = (self._degrees + 1) * (self._degrees - squares) / (self._degrees + squares) ** 2
        return self._whitening(residuals) * np.sqrt(np.maximum(curvature, 0))
