"""The map from coordinates z, in which the posterior is nearly a standard normal, to the parameters.

Chains sample the density of z, Jacobian included, so any invertible map leaves them exact.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.student import Student
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport.layers import Affine, Image, Layer, Triangular
from mcmcpdf.inference.transport.linear import LinearCoefficients
from mcmcpdf.records import record

_SHRINKINGS = 40
_EXTRA_DEGREES = 5  # of freedom, beyond the dimension: so a Student's tails hold the same share in any


def far_out(size: int) -> float:
    """The |z|², or Δχ², that hardly any draw of a normal distribution in this many dimensions exceeds."""
    return 2.0 * size + 10


def _in_single_precision(layer: Any) -> Layer:
    if isinstance(layer, LinearCoefficients):  # Its normal equations need double precision.
        return layer
    values = {field.name: getattr(layer, field.name) for field in fields(layer)}
    inner = {name: value.single for name, value in values.items() if isinstance(value, Transport)}
    real = {name: value for name, value in values.items() if name not in inner and value.dtype.kind == "f"}
    return replace(layer, **inner, **{name: value.astype(np.float32) for name, value in real.items()})


@record
class Transport:
    """Layers in the order in which they act on z (d, n)."""

    layers: tuple[Layer, ...]

    @classmethod
    def affine(cls, centre: Array, frame: Array) -> Self:
        """centre + frame @ z."""
        return cls((Affine(centre[:, None], frame),))

    @property
    def size(self) -> int:
        """The dimension."""
        return next(len(layer.frame) for layer in self.layers if isinstance(layer, Affine | Triangular))

    @cached_property
    def single(self) -> Self:
        """The same map in single precision, for forces."""
        return replace(self, layers=tuple(map(_in_single_precision, self.layers)))

    def then(self, other: "Transport") -> "Transport":
        """This map, followed by the other."""
        return Transport((*self.layers, *other.layers))

    def image(self, z: Array) -> Image:
        """All layers as one."""
        log_determinants, pull_backs = [], list[Callable[[Array], Array]]()
        for layer in self.layers:
            z, log_determinant, pull_back = layer.forward(z)
            log_determinants.append(log_determinant)
            pull_backs.append(pull_back)

        def pull_back_all(gradient: Array) -> Array:
            for pull_back in reversed(pull_backs):
                gradient = pull_back(gradient)
            return gradient

        return z, lambda: sum((each() for each in log_determinants), np.zeros(z.shape[1])), pull_back_all

    def forward(self, z: Array) -> tuple[Array, Array]:
        """theta (n, d), and the logarithm of the Jacobian determinant."""
        image, log_determinant, _ = self.image(z)
        return image.T, log_determinant()

    def inverse(self, theta: Array) -> Array:
        """z (d, n) for theta (n, d)."""
        z = theta.T
        for layer in reversed(self.layers):
            z = layer.inverse(z)
        return z

    def pull_back(self, z: Array, gradient: Array) -> Array:
        """The gradient of z's log density, from that of theta (d, n), which it may overwrite."""
        return self.image(z)[2](gradient)

    def gradient(self, target: Target, z: Array) -> Array:
        """The gradient of the target's log density in z, in single precision."""
        image, _, pull_back = self.single.image(z.astype(np.float32))
        return pull_back(target.gradient(image.T).T.astype(np.float32, copy=False))


@record
class OnRows:
    """A layer that applies a map to some rows, and leaves the others alone."""

    rows: Array
    transport: Transport

    def forward(self, z: Array) -> Image:
        image = z.copy()
        image[self.rows], log_determinant, pull_back_rows = self.transport.image(z[self.rows])

        def pull_back(gradient: Array) -> Array:
            gradient[self.rows] = pull_back_rows(gradient[self.rows])
            return gradient

        return image, log_determinant, pull_back

    def inverse(self, image: Array) -> Array:
        z = image.copy()
        z[self.rows] = self.transport.inverse(image[self.rows].T)
        return z


@dataclass(frozen=True)
class MappedStudent:
    """Student's t distribution in the coordinates z of a map: a likeness of its mode, with safer tails."""

    transport: Transport

    @property
    def in_z(self) -> Student:
        """The distribution of z."""
        return Student(self.transport.size + _EXTRA_DEGREES, self.transport.size)

    def log_density(self, theta: Array) -> Array:
        """Normalised; -inf where the map does not reach."""
        z = self.transport.inverse(theta)
        value = self.in_z.log_density(z) - self.transport.forward(z)[1]
        return np.where(np.isfinite(value), value, -np.inf)

    def draw(self, count: int, generator: np.random.Generator) -> Array:
        """Independent draws (count, d)."""
        return self.transport.forward(self.in_z.draw(count, generator))[0]


def disperse(log_density: Callable[[Array], Array], transport: Transport, z: Array) -> Array:
    """The images of z (d, n), each drawn towards the centre until its density is not absurd."""
    z, theta, waiting = z.copy(), np.empty(z.shape[::-1]), np.arange(z.shape[1])
    with np.errstate(all="ignore"):
        peak = log_density(transport.forward(0 * z[:, :1])[0])[0]
        for tries_left in reversed(range(_SHRINKINGS)):
            theta[waiting] = transport.forward(z[:, waiting] * bool(tries_left))[0]
            depths = (peak - log_density(theta[waiting])) / far_out(len(z))
            if not len(waiting := waiting[~(depths < 1)]):
                break
            # Off a curved ridge, the depth grows as the fourth power of the distance.
            depths = np.nan_to_num(depths[~(depths < 1)], nan=1, posinf=1)
            z[:, waiting] *= 0.8 * np.maximum(depths**-0.25, 0.1)
    return theta
