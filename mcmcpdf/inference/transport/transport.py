"""The map from coordinates z, in which the posterior is nearly a standard normal, to the parameters."""

from dataclasses import fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport.layers import Affine, Layer, Triangular
from mcmcpdf.records import record


@record
class Transport:
    """Layers in the order in which they act on z (d, n)."""

    layers: tuple[Layer, ...]

    @property
    def size(self) -> int:
        return next(len(layer.frame) for layer in self.layers if isinstance(layer, Affine | Triangular))

    @cached_property
    def single(self) -> Self:
        """The same map in single precision, for forces."""

        def convert(layer: Layer) -> Layer:
            values = {field.name: getattr(layer, field.name) for field in fields(layer)}
            real = {name: value for name, value in values.items() if value.dtype.kind == "f"}
            return replace(layer, **{name: value.astype(np.float32) for name, value in real.items()})

        return type(self)(tuple(map(convert, self.layers)))

    def forward(self, z: Array) -> tuple[Array, Array]:
        """theta (n, d), and the logarithm of the Jacobian determinant."""
        total = np.zeros(z.shape[1])
        for layer in self.layers:
            z, log_determinant, _ = layer.forward(z)
            total += log_determinant()
        return z.T, total

    def inverse(self, theta: Array) -> Array:
        z = theta.T
        for layer in reversed(self.layers):
            z = layer.inverse(z)
        return z

    def gradient(self, target: Target, z: Array) -> Array:
        """The gradient of the target's log density in z, in single precision."""
        z, pull_backs = z.astype(np.float32), []
        for layer in self.single.layers:
            z, _, pull_back = layer.forward(z)
            pull_backs.append(pull_back)
        gradient = target.gradient(z.T).T.astype(np.float32, copy=False)
        for pull_back in reversed(pull_backs):
            gradient = pull_back(gradient)
        return gradient
