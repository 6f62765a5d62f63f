"""MINUIT on a batched objective."""

from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.bfgs import Objective

if TYPE_CHECKING:
    from iminuit import Minuit


class _OnePoint:
    """MINUIT asks for the value and the gradient at one point in two calls; this computes them once."""

    def __init__(self, objective: Objective, row: int) -> None:
        self._objective, self._rows = objective, np.array([row])
        self._point = b""

    def _move(self, point: Array) -> None:
        if point.tobytes() != self._point:
            with np.errstate(all="ignore"):
                (self._value,), (self._gradient,) = self._objective(point[None], self._rows)
            self._point = point.tobytes()

    def value(self, point: Array) -> float:
        self._move(point)
        return min(float(self._value), 1e30)

    def gradient(self, point: Array) -> Array:
        self._move(point)
        return np.nan_to_num(self._gradient)


def minuit(
    objective: Objective, start: Array, lower: Array, upper: Array, steps: Array, row: int = 0
) -> "Minuit":
    """An iminuit.Minuit with gradients for one row of a χ², ready for `migrad`."""
    from iminuit import Minuit

    function = _OnePoint(objective, row)
    session = Minuit(function.value, start, grad=function.gradient)
    session.limits = list(zip(lower, upper, strict=True))
    session.errors = steps
    session.precision = 1e-13
    return session
