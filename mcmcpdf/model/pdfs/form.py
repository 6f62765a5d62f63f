"""The interface of a functional form: the terms that add up to the input flavours, before the sum rules.

Batches are the last axis. A function that returns values also returns their pull-back, which turns a
gradient with respect to them into one with respect to theta (d, n).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card import Card
from mcmcpdf.model.pdfs.quadrature import TanhSinh

PullBack = Callable[[Array], Array]

LOWEST_EXPONENT = -50.0  # of an exponential; it keeps single precision clear of slow subnormal numbers


class Shapes(NamedTuple):
    """A summand's x f is its amplitude times its shape."""

    amplitudes: Array  # (summands, n); the sum rules overwrite their own
    shapes: Array  # (summands, nodes, n)
    allowed: Callable[[Array], Array]  # (n,) from the final amplitudes: where the posterior is not zero
    pull_back: Callable[[Array, Array], Array]  # from both arrays; it may overwrite the second gradient


class PolynomialCoefficients(NamedTuple):
    """Parameters in which the shapes of these summands are linear, and on which nothing else depends."""

    summands: Array
    columns: Array


class Form(ABC):
    """Computes each of `card.pdfs.summands` at its own nodes `x` (summands, nodes), in `dtype`."""

    # Whether its functions are smooth enough to follow from a few of the evolution's nodes.
    is_compressible: ClassVar[bool] = True

    def __init__(self, card: Card, names: Sequence[str], x: Array, dtype: type) -> None:
        self._summands, self._size = len(x), len(names)

    @abstractmethod
    def evaluate(self, theta: Array) -> Shapes:
        """The terms for theta (d, n)."""

    @classmethod
    def quadrature_rule(cls, card: Card) -> TanhSinh | None:
        """The rule that integrates its shapes, or None if `moments` does."""
        return None

    def moments(self, theta: Array) -> tuple[Array, PullBack]:
        """∫ shape dx / x and ∫ shape dx (2, summands, n). Those that no sum rule needs may be zero."""
        return np.zeros((2, self._summands, theta.shape[1]), theta.dtype), lambda _: np.zeros_like(theta)

    def support(self) -> tuple[Array, Array]:
        """Lower and upper bounds on single parameters, beyond which nothing is allowed."""
        return np.full(self._size, -np.inf), np.full(self._size, np.inf)

    def linear_coefficients(self) -> tuple[PolynomialCoefficients, ...]:
        """The coefficients of each term's polynomial, where it has some to itself."""
        return ()

    def prior_examples(self) -> Array | None:
        """Rows of theta whose PDFs a compact basis must hold; None if it is to hold any power law."""
        return None
