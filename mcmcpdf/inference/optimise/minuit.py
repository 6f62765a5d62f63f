"""MINUIT on a batched objective."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.descent import Objective

if TYPE_CHECKING:
    from iminuit import Minuit

# From points (m, d): χ² (m,), infinite where not allowed, and its gradient.
Chi2 = Callable[[Array], tuple[Array, Array]]

_PRECISION = 1e-13  # of χ², relative
_ON_BOUND = 0.01  # in errors


class _OnePoint:
    """MINUIT asks for the value and the gradient at one point in two calls; this computes them once."""

    def __init__(self, chi2: Chi2) -> None:
        self._chi2, self._point = chi2, b""

    def _move(self, point: Array) -> None:
        if point.tobytes() != self._point:
            with np.errstate(all="ignore"):
                (self._value,), (self._gradient,) = self._chi2(point[None])
            self._point = point.tobytes()

    def value(self, point: Array) -> float:
        self._move(point)
        return min(float(self._value), 1e30)

    def gradient(self, point: Array) -> Array:
        self._move(point)
        return np.nan_to_num(self._gradient)


def _session(chi2: Chi2, start: Array, steps: Array, curvatures: Array | None = None) -> "Minuit":
    """Known `curvatures` ∂²χ²/∂θ² save MINUIT several calls for each parameter."""
    from iminuit import Minuit

    function = _OnePoint(chi2)
    session = Minuit(
        function.value, start, grad=function.gradient, g2=None if curvatures is None else lambda _: curvatures
    )
    session.errors = steps
    session.precision = _PRECISION
    return session


def minuit(
    objective: Objective, start: Array, lower: Array, upper: Array, steps: Array, row: int = 0
) -> "Minuit":
    """An iminuit.Minuit with gradients and limits for one row of a χ², to compare our minimisers with."""
    session = _session(lambda points: objective(points, np.array([row])), start, steps)
    session.limits = list(zip(lower, upper, strict=True))
    return session


def migrad_near(
    chi2: Chi2, start: Array, covariance: Array, lower: Array, upper: Array
) -> tuple[Array, bool]:
    """MIGRAD's minimum, and whether it is valid, from a point near it at which the covariance is known.

    MIGRAD moves along the covariance's eigenvectors, where it has no correlations left to learn. A parameter
    on its bound stays there. MINUIT is not told of bounds: its change of variables would lose every digit of
    a parameter to one like 1e9.
    """
    errors = np.sqrt(np.diag(covariance))
    free = np.minimum(start - lower, upper - start) > _ON_BOUND * errors
    if not (size := int(free.sum())):
        return start, True
    precision = np.linalg.pinv(covariance / np.outer(errors, errors), rcond=1e-15, hermitian=True)
    curvatures, directions = np.linalg.eigh(precision[np.ix_(free, free)])
    axes = np.zeros((size, len(start)))
    axes[:, free] = (directions / np.sqrt(curvatures.clip(min=1 / size))).T * errors[free]

    def along_axes(steps: Array) -> tuple[Array, Array]:
        value, gradient = chi2(start + steps @ axes)
        return value, gradient @ axes.T

    session = _session(along_axes, np.zeros(size), np.ones(size), np.full(size, 2.0))
    session.strategy = 0
    session.migrad()
    return start + np.array(session.values) @ axes, bool(session.valid)
