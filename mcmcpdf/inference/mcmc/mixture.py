"""A mixture of Student's t distributions, and its fit to weighted points. Batches are columns (d, n)."""

from functools import cached_property
from typing import Self

import numpy as np

from mcmcpdf.arrays import Array, chunks
from mcmcpdf.inference.student import Student
from mcmcpdf.records import record

_DEGREES = 7.0  # of freedom
_CHUNK = 512  # points whose products stay in the processor's cache
_TINY = 1e-30  # of the leading component: anything less would be a slow, subnormal number
_INERTIA = 20.0  # the number of points that a component's old covariance counts as
_NARROWEST = 1e-9  # variance, for coordinates of order one; quadratic forms then keep four digits
_LEAST_MASS = 1e-6
_FLATTENING = 0.5  # the power of its mass that is a component's share, so that tails get more than theirs
_OFFSPRING_VARIANCE, _OFFSPRING_SHARE = 0.7, 0.2  # relative to the parent's


def _products(x: Array) -> Array:
    """The distinct products of two of (1, x)."""
    augmented = np.vstack([np.ones(x.shape[1]), x])
    first, second = np.triu_indices(len(augmented))
    return augmented[first] * augmented[second]


def choose(weights: Array, generator: np.random.Generator) -> Array:
    """For each column, a row drawn in proportion to its weight."""
    edges = weights.cumsum(axis=0, dtype=np.float64)
    return (edges < edges[-1] * generator.random(weights.shape[1])).sum(axis=0)


@record
class Mixture:
    """Components with a common number of degrees of freedom."""

    shares: Array  # (components,), in any unit
    means: Array  # (components, d)
    covariances: Array  # (components, d, d): the scale matrices

    @cached_property
    def frames(self) -> Array:
        """Square roots of the covariances, which rounding may have left short of positive."""
        variances, directions = np.linalg.eigh(self.covariances)
        return directions * np.sqrt(np.maximum(variances, _NARROWEST))[:, None]

    @property
    def _student(self) -> Student:
        return Student(_DEGREES, self.means.shape[1])

    @cached_property
    def _forms(self) -> Array:
        """Each component's weighted density is (its row @ _products(x)) ** -power."""
        whitening = np.linalg.inv(self.frames)
        whitening = np.concatenate([-whitening @ self.means[..., None], whitening], axis=2)
        forms = whitening.mT @ whitening / _DEGREES
        forms[:, 0, 0] += 1
        log_heights = np.log(self.shares / self.shares.sum()) - np.linalg.slogdet(self.frames)[1]
        first, second = np.triu_indices(forms.shape[1])
        return (
            forms[:, first, second]
            * (1 + (first != second))
            * np.exp(-log_heights / self._student.power)[:, None]
        )

    def _parts(self, products: Array) -> tuple[Array, Array]:
        """The components' densities relative to the leading one, and the logarithm of that."""
        forms = np.abs(self._forms @ products, dtype=np.float32)  # Far out, rounding can change the sign.
        least = forms.min(axis=0)
        ratios = np.maximum(np.divide(least, forms, out=forms), _TINY ** (1 / self._student.power), out=forms)
        ratios **= self._student.power
        return ratios, -self._student.power * np.log(least, dtype=np.float64)

    def memberships(self, x: Array) -> Array:
        """P(component | x), (components, n)."""
        ratios, _ = self._parts(_products(x))
        return ratios / ratios.sum(axis=0)

    def log_density(self, x: Array) -> Array:
        """Up to a constant that depends on the dimension alone."""
        values = np.empty(x.shape[1])
        for chunk in chunks(x.shape[1], _CHUNK):
            ratios, leading = self._parts(_products(x[:, chunk]))
            values[chunk] = leading + np.log(ratios.sum(axis=0))
        return values

    def draw(self, count: int, generator: np.random.Generator, spread: float = 1.0) -> Array:
        """Draws (d, count), with every component widened by `spread`."""
        chosen = generator.choice(len(self.shares), count, p=self.shares / self.shares.sum())
        noise = spread * np.ascontiguousarray(self._student.draw(count, generator).T)
        return (self.means[chosen] + np.einsum("nij,nj->ni", self.frames[chosen], noise)).T

    def grown(self, x: Array) -> Self:
        """With a new component at each point, shaped like the one that leads there."""
        parents = self.memberships(x).argmax(axis=0)
        return type(self)(
            np.concatenate([self.shares, _OFFSPRING_SHARE * self.shares[parents]]),
            np.vstack([self.means, x.T]),
            np.vstack([self.covariances, _OFFSPRING_VARIANCE * self.covariances[parents]]),
        )

    def refitted(self, x: Array, weights: Array) -> Self:
        """One step of weighted expectation-maximisation (Cappé et al., arXiv:0710.4242)."""
        sums, squares = np.zeros_like(self._forms), np.zeros(len(self.shares))
        for chunk in chunks(x.shape[1], _CHUNK):
            products = _products(x[:, chunk])
            ratios, _ = self._parts(products)
            claims = ratios * (weights[chunk] / ratios.sum(axis=0))
            sums += claims @ products.T
            squares += np.vecdot(claims, claims)
        kept = sums[:, 0] > _LEAST_MASS * weights.sum()
        masses, size = sums[kept, 0], len(x) + 1
        moments, (first, second) = np.empty((len(masses), size, size)), np.triu_indices(size)
        moments[:, first, second] = moments[:, second, first] = sums[kept] / masses[:, None]
        means = moments[:, 0, 1:]
        covariances = moments[:, 1:, 1:] - means[:, :, None] * means[:, None]
        inertia = (_INERTIA / (_INERTIA + masses**2 / squares[kept]))[:, None, None]
        return type(self)(
            masses**_FLATTENING, means, (1 - inertia) * covariances + inertia * self.covariances[kept]
        )
