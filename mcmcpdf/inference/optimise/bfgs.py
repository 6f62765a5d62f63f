"""Many minimisations at once: BFGS for each row of a batch, restarted from a measured Hessian.

Nocedal and Wright, Numerical Optimization (2nd edition), eq. 6.17 and section 3.4.
"""

from collections.abc import Callable

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.records import record

# From points (m, d) and the row that each belongs to: χ² (m,), infinite where not allowed, and its gradient.
Objective = Callable[[Array, Array], tuple[Array, Array]]

_TOLERANCE = 1e-5  # the estimated distance to the minimum, in χ²
_DIFFERENCE_STEP = 1e-4  # in standard deviations
_SUFFICIENT_DECREASE = 1e-4
_FLATTEST = 1e-4  # one restart widens a direction at most 100 times


@record
class Descent:
    """Where each row ended. A row has converged at a point with no gradient and no negative curvature."""

    values: Array
    chi2: Array
    converged: Array


class _Folding:
    """MINUIT's change of variables (James, MINUIT manual), which makes a bound a stationary point."""

    def __init__(self, lower: Array, upper: Array) -> None:
        self._both = np.isfinite(lower) & np.isfinite(upper)
        self._one = np.isfinite(lower) ^ np.isfinite(upper)
        self._edge = np.where(np.isfinite(lower), lower, np.where(self._one, upper, 0.0))
        self._span = np.where(self._both, upper - lower, np.where(np.isfinite(lower), 1.0, -1.0))

    def external(self, internal: Array) -> tuple[Array, Array]:
        """The bounded values and their derivatives."""
        values, slopes = internal.copy(), np.ones_like(internal)
        root = np.hypot(internal[:, self._one], 1)
        values[:, self._one] = self._edge[self._one] + self._span[self._one] * (root - 1)
        slopes[:, self._one] = self._span[self._one] * internal[:, self._one] / root
        values[:, self._both] = (
            self._edge[self._both] + self._span[self._both] * np.sin(internal[:, self._both]) ** 2
        )
        slopes[:, self._both] = self._span[self._both] * np.sin(2 * internal[:, self._both])
        return values, slopes

    def internal(self, values: Array) -> Array:
        """The inverse, kept a little off the bounds, where the gradient vanishes."""
        depth = np.maximum((values - self._edge) / self._span, 1e-6)
        angle = np.arcsin(np.sqrt(np.minimum(depth, 1 - 1e-6)))
        return np.where(self._both, angle, np.where(self._one, np.sqrt(depth * (depth + 2)), values))


def _measure_frames(
    objective: Objective, points: Array, rows: Array, gradient: Array, frames: Array
) -> tuple[Array, Array]:
    """New frames S, with S Sᵀ the inverse of |Hessian|, and whether it is free of negative curvature."""
    count, size = points.shape
    stepped = points[:, None] + _DIFFERENCE_STEP * frames.mT
    _, moved = objective(stepped.reshape(-1, size), np.repeat(rows, size))
    hessian = (moved.reshape(count, size, size) - gradient[:, None]) @ frames / _DIFFERENCE_STEP
    measured = np.isfinite(hessian).all(axis=(1, 2))
    hessian[~measured] = np.eye(size) / _FLATTEST
    curvatures, directions = np.linalg.eigh((hessian + hessian.mT) / 2)
    frames = frames @ directions / np.sqrt(np.maximum(np.abs(curvatures), _FLATTEST))[:, None]
    reach = np.abs(frames / (10 * (1 + np.abs(points)))[..., None]).max(axis=1, keepdims=True)
    return frames / np.maximum(reach, 1), measured & (curvatures[:, 0] > -0.01)


def _descend(
    objective: Objective, state: tuple[Array, Array, Array], rows: Array, frames: Array, steps: int
) -> None:
    """Advance `rows` of (points, χ², gradient) in place, by one trial of each line search at a time."""
    points, chi2, gradient = state
    inverse = np.tile(np.eye(points.shape[1]), (len(rows), 1, 1))  # in the frames' coordinates
    length = np.ones(len(rows))
    for _ in range(steps):
        slope = np.einsum("nij,ni->nj", frames, gradient[rows])
        direction = -np.einsum("nij,nj->ni", inverse, slope)
        fall = np.vecdot(direction, slope)
        going = (fall < -0.2 * _TOLERANCE) & (length > 1e-12)
        if not going.all():
            rows, frames, inverse, length, slope, direction, fall = (
                array[going] for array in (rows, frames, inverse, length, slope, direction, fall)
            )
        if not len(rows):
            return
        step = length[:, None] * direction
        trial = points[rows] + np.einsum("nij,nj->ni", frames, step)
        trial_chi2, trial_gradient = objective(trial, rows)
        rise = trial_chi2 - chi2[rows]
        better = rise <= _SUFFICIENT_DECREASE * length * fall
        change = np.where(better[:, None], np.einsum("nij,ni->nj", frames, trial_gradient) - slope, 0.0)
        curvature = np.vecdot(step, change)
        convex = curvature > 1e-10 * np.abs(length * fall)
        weight = np.divide(1.0, curvature, out=np.zeros(len(rows)), where=convex)[:, None]
        image = np.einsum("nij,nj->ni", inverse, change) * weight
        half = step * (weight * (1 + np.vecdot(image, change)[:, None]) / 2) - image
        update = half[:, :, None] * step[:, None]
        inverse += update + update.mT
        for whole, part in zip(state, (trial, trial_chi2, trial_gradient), strict=True):
            whole[rows[better]] = part[better]
        parabola = np.nan_to_num(-length * fall / (2 * (rise - length * fall)))
        grown = np.where(convex, np.minimum(1, 4 * length), 2 * length)
        length = np.where(better, grown, length * np.clip(parabola, 0.1, 0.5))


def minimise(
    objective: Objective,
    starts: Array,
    lower: Array,
    upper: Array,
    covariance: Array | None = None,
    restarts: int = 30,
    steps: int | None = None,
) -> Descent:
    """Minimise a χ² from each start. `covariance`, if known near the minima, saves the first Hessian.

    `steps` limits the evaluations between two restarts.
    """
    folding = _Folding(lower, upper)

    def folded(points: Array, rows: Array) -> tuple[Array, Array]:
        values, slopes = folding.external(points)
        chi2, gradient = objective(values, rows)
        return chi2, np.where(np.isfinite(chi2)[:, None], gradient * slopes, np.nan)

    points = folding.internal(starts)
    count, size = points.shape
    converged = np.zeros(count, dtype=bool)
    with np.errstate(all="ignore"):
        chi2, gradient = folded(points, np.arange(count))
        state = (points, chi2, gradient)
        rows = np.flatnonzero(np.isfinite(chi2))
        frames = 0.01 * (np.abs(points) + 0.1)[..., None] * np.eye(size)
        slopes = folding.external(points)[1]
        if covariance is not None and (np.abs(slopes) > 0.1 * np.sqrt(np.diag(covariance))).all():
            frames = np.linalg.cholesky(covariance / 2) / slopes[..., None]
            _descend(folded, state, rows, frames[rows], steps or 5 * size)
        for _ in range(restarts):
            if not len(rows):
                break
            frames[rows], convex = _measure_frames(folded, points[rows], rows, gradient[rows], frames[rows])
            distance = (np.einsum("nij,ni->nj", frames[rows], gradient[rows]) ** 2).sum(axis=1) / 2
            converged[rows] = convex & (distance < _TOLERANCE)
            rows = rows[~converged[rows]]
            _descend(folded, state, rows, frames[rows], steps or 5 * size)
    return Descent(folding.external(points)[0], chi2, converged)
