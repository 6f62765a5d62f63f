"""Invertible layers from which the map that straightens a posterior is built. Batches are columns (d, n).

`forward` gives the image and two functions: the logarithm of the Jacobian determinant, and the pull-back of
a log density's gradient with that determinant's gradient added.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.records import record

Image: TypeAlias = tuple[Array, Callable[[], Array], Callable[[Array], Array]]

WIDTH_REACH = 3.0  # in standard deviations: beyond this, a coordinate stops changing the others' widths


class Layer(Protocol):
    """An invertible function of the columns of an array."""

    def forward(self, z: Array) -> Image:
        """The image, and functions for the Jacobian and the pull-back, which may overwrite its argument."""

    def inverse(self, image: Array) -> Array:
        """The points that have this image."""


def factor_values(z: Array, factors: Array) -> Array:
    """The rows of (1, z) that `factors` (3, monomials) names; their product is each monomial."""
    augmented = np.empty((len(z) + 1, z.shape[1]), dtype=z.dtype)
    augmented[0], augmented[1:] = 1, z
    return augmented.take(factors, axis=0)


@record
class Affine:
    """frame @ z + centre."""

    centre: Array  # (d, 1)
    frame: Array  # (d, d)

    @cached_property
    def _log_determinant(self) -> float:
        return float(np.linalg.slogdet(self.frame)[1])

    @cached_property
    def _whitening(self) -> Array:
        return np.linalg.inv(self.frame)

    def forward(self, z: Array) -> Image:
        return (
            self.frame @ z + self.centre,
            lambda: np.full(z.shape[1], self._log_determinant),
            lambda gradient: self.frame.T @ gradient,
        )

    def inverse(self, image: Array) -> Array:
        return self._whitening @ (image - self.centre)


@record
class Triangular:
    """frame @ (z exp(widths @ tanh(z / WIDTH_REACH)) + coefficients @ monomials(z)) + centre.

    Each coordinate is shifted and widened by earlier ones only (Parno and Marzouk, arXiv:1412.5492).
    """

    centre: Array  # (d, 1)
    frame: Array  # (d, d)
    factors: Array  # (3, monomials)
    coefficients: Array  # (d, monomials)
    widths: Array  # (d, d), strictly lower triangular

    @cached_property
    def _owners(self) -> Array:
        """(d, 3 × monomials): which coordinate each factor is."""
        return np.equal.outer(np.arange(1, len(self.frame) + 1), self.factors.ravel()).astype(
            self.frame.dtype
        )

    def forward(self, z: Array) -> Image:
        values = factor_values(z, self.factors)
        others = np.empty_like(values)  # for each factor, the product of the other two
        np.multiply(values[0], values[1], out=others[2])
        squashed = np.tanh(z / WIDTH_REACH)
        logarithms = self.widths @ squashed
        widening = np.exp(logarithms)
        widened = z * widening

        def pull_back(gradient: Array) -> Array:
            gradient = self.frame.T @ gradient
            np.multiply(values[1::-1], values[2], out=others[:2])
            np.multiply(others, self.coefficients.T @ gradient, out=others)
            result = self._owners @ others.reshape(-1, z.shape[1])
            result += gradient * widening
            result += (self.widths.T @ (gradient * widened + 1)) * (1 - squashed * squashed) / WIDTH_REACH
            return result

        image = self.frame @ (widened + self.coefficients @ (others[2] * values[2])) + self.centre
        return image, lambda: np.linalg.slogdet(self.frame)[1] + logarithms.sum(axis=0), pull_back

    def inverse(self, image: Array) -> Array:
        shifted = np.linalg.solve(self.frame, image - self.centre)
        z, squashed = np.zeros((2, *shifted.shape))
        for row, coefficients in enumerate(self.coefficients):
            used = coefficients != 0
            z[row] = shifted[row] - coefficients[used] @ factor_values(z, self.factors[:, used]).prod(axis=0)
            z[row] *= np.exp(-self.widths[row] @ squashed)
            squashed[row] = np.tanh(z[row] / WIDTH_REACH)
        return z


@record
class Skew:
    """sinh(tail asinh(z) + skew) in each coordinate (Jones and Pewsey, Biometrika 96 (2009) 761)."""

    skew: Array  # each (d, 1)
    tail: Array
    scale: Array
    shift: Array

    def forward(self, z: Array) -> Image:
        root = np.sqrt(1 + z * z)
        growth = np.exp(self.tail * np.arcsinh(z) + self.skew)
        sinh = (growth - 1 / growth) / 2
        cosh = growth - sinh
        slope = (self.scale * self.tail) * cosh / root

        def pull_back(gradient: Array) -> Array:
            return gradient * slope + (self.tail * sinh / cosh - z / root) / root

        return self.scale * sinh + self.shift, lambda: np.log(slope).sum(axis=0), pull_back

    def inverse(self, image: Array) -> Array:
        return np.sinh((np.arcsinh((image - self.shift) / self.scale) - self.skew) / self.tail)


@record
class SoftBounds:
    """Keeps the leading rows between their bounds with softplus functions: the identity far from a bound."""

    lower: Array  # each (rows, 1); a bound may be infinite
    upper: Array

    def forward(self, z: Array) -> Image:
        rows = len(self.lower)
        past_lower, past_upper = (
            np.logaddexp(0, self.lower - z[:rows]),
            np.logaddexp(0, z[:rows] - self.upper),
        )
        image = z.copy()
        image[:rows] += past_lower - past_upper
        log_slope = np.log(-np.expm1(self.lower - self.upper)) - past_lower - past_upper

        def pull_back(gradient: Array) -> Array:
            gradient[:rows] = gradient[:rows] * np.exp(log_slope) + np.exp(-past_upper) - np.exp(-past_lower)
            return gradient

        return image, lambda: log_slope.sum(axis=0), pull_back

    def inverse(self, image: Array) -> Array:
        z = image.copy()
        bounded = image[: len(self.lower)]
        for sign, room in ((1, bounded - self.lower), (-1, self.upper - bounded)):
            z[: len(self.lower)] += sign * np.log(-np.expm1(-np.maximum(room, 1e-12)))
        return z


@record
class Stretch:
    """shift + scale sinh(rate z + skew) in each coordinate (Johnson, Biometrika 36 (1949) 149).

    It ranges from linear to exponential, and unlike a logarithm it leaves out no part of the real line.
    """

    rate: Array  # each (d, 1)
    skew: Array
    scale: Array
    shift: Array

    def forward(self, z: Array) -> Image:
        growth = np.exp(self.rate * z + self.skew)
        sinh = (growth - 1 / growth) / 2
        cosh = growth - sinh
        slope = (self.scale * self.rate) * cosh

        def pull_back(gradient: Array) -> Array:
            return gradient * slope + self.rate * sinh / cosh

        return self.scale * sinh + self.shift, lambda: np.log(slope).sum(axis=0), pull_back

    def inverse(self, image: Array) -> Array:
        return (np.arcsinh((image - self.shift) / self.scale) - self.skew) / self.rate


@record
class Exponential:
    """exp(z) in some rows, for parameters whose logarithm is the natural coordinate."""

    rows: Array

    def forward(self, z: Array) -> Image:
        image = z.copy()
        image[self.rows] = grown = np.exp(z[self.rows])

        def pull_back(gradient: Array) -> Array:
            gradient[self.rows] = gradient[self.rows] * grown + 1
            return gradient

        return image, lambda: z[self.rows].sum(axis=0), pull_back

    def inverse(self, image: Array) -> Array:
        z = image.copy()
        z[self.rows] = np.log(image[self.rows])
        return z
