"""The card's expressions for a batch of parameter vectors, with their derivatives."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import expression

_COMPLEX_STEP = 1e-30


class Expressions:
    """Linear expressions, which is nearly all of them, are one matrix product. Batches are columns."""

    def __init__(
        self, texts: Sequence[str], names: Sequence[str], fixed: Mapping[str, float], dtype: type
    ) -> None:
        self._names = tuple(names)
        self._fixed = {name: np.float64(value) for name, value in fixed.items()}
        self.curved = {
            row: text for row, text in enumerate(texts) if not expression.is_linear(text, set(names))
        }
        self.curved_names = {name for text in self.curved.values() for name in expression.names_in(text)}
        corners = np.eye(len(names), len(names) + 1)
        table = np.zeros((len(texts), len(names) + 1))
        for row, text in enumerate(texts):
            if row not in self.curved:
                table[row] = self._value(text, corners)
        self.offset: Array = table[:, -1:].astype(dtype)
        self.slopes: Array = (table[:, :-1] - table[:, -1:]).astype(dtype)

    def _value(self, text: str, theta: Array) -> Array:
        with np.errstate(all="ignore"):
            return expression.evaluate(text, self._fixed | dict(zip(self._names, theta, strict=True)))

    def evaluate(self, theta: Array) -> tuple[Array, Callable[[Array], Array]]:
        """Values (expressions, n) for theta (d, n), and the pull-back of a gradient."""
        values = self.slopes @ theta
        values += self.offset
        for row, text in self.curved.items():
            values[row] = self._value(text, theta)

        def pull_back(weights: Array) -> Array:
            gradient = self.slopes.T @ weights
            for row, text in self.curved.items():
                for name in sorted(expression.names_in(text).intersection(self._names)):
                    index = self._names.index(name)
                    stepped = theta.astype(complex)
                    stepped[index] += 1j * _COMPLEX_STEP
                    gradient[index] += weights[row] * self._value(text, stepped).imag / _COMPLEX_STEP
            return gradient

        return values, pull_back
