"""Many minimisations at once: BFGS for each row of a batch, restarted from a measured Hessian.

Nocedal and Wright, Numerical Optimization (2nd edition), eq. 6.17 and section 3.4.
"""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.descent import Descent, Objective, sizes_of

_TOLERANCE = 1e-5  # the estimated distance to the minimum, in χ²
_DIFFERENCE_STEP = 1e-4  # in standard deviations
_SUFFICIENT_DECREASE = 1e-4
_FLATTEST = 1e-4  # one restart widens a direction at most 100 times
_ROUNDED_SHARE = 0.25  # of the size of a bound, or of the range if that is less


class _Folding:
    """A change of variables that removes the bounds, and is the identity away from them.

    A parameter is reflected at a bound, with the corner rounded to a parabola. So, as in MINUIT, a minimum on
    the bound is a stationary point. Unlike there, a bound that no step comes near changes nothing.
    """

    def __init__(self, lower: Array, upper: Array) -> None:
        self._bounds = lower, upper
        # Each parabola has its vertex this far outside its bound, and meets the identity this far inside.
        self._margins = [
            np.where(np.isfinite(edge), np.minimum(sizes_of(edge), upper - lower) * _ROUNDED_SHARE, 1.0)
            for edge in self._bounds
        ]

    def external(self, internal: Array) -> tuple[Array, Array]:
        """The bounded values and their derivatives."""
        (lower, upper), (below, above) = self._bounds, self._margins
        near = (internal < lower + below) | (internal > upper - above)
        values, slopes = internal.copy(), np.ones_like(internal)
        if not near.any():
            return values, slopes
        lower, upper, below, above = (each[np.nonzero(near)[1]] for each in (lower, upper, below, above))
        points, signs = internal[near], np.ones(len(lower))
        for vertex, side in ((lower - below, -1), (upper + above, 1), (lower - below, -1)):
            beyond = side * (points - vertex) > 0
            points, signs = np.where(beyond, 2 * vertex - points, points), np.where(beyond, -signs, signs)
        points = np.minimum(points, upper + above)
        for edge, margin in ((lower, below), (upper, -above)):
            share = (points - edge + margin) / (2 * margin)  # of the way from the vertex to the identity
            points = np.where(share < 1, edge + margin * share**2, points)
            signs *= np.minimum(share, 1)
        values[near], slopes[near] = points, signs
        return values, slopes

    def internal(self, values: Array) -> Array:
        """The inverse, kept a little off the bounds, where the gradient vanishes."""
        for edge, margin in zip(self._bounds, (self._margins[0], -self._margins[1]), strict=True):
            depth = (values - edge) / margin
            values = np.where(depth < 1, edge + margin * (2 * np.sqrt(depth.clip(1e-8, 1)) - 1), values)
        return values

    def frames(self, internal: Array, covariance: Array) -> Array:
        """Frames S for each point, with 2 S Sᵀ the `covariance` in the internal variables."""
        errors = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
        # On a parabola, the slope that counts is that of a step of one error.
        least = np.sqrt(np.minimum(errors / (4 * np.maximum(*self._margins)), 1))
        slopes = np.maximum(self.external(internal)[1], least)
        regular = covariance * (1 + 1e-10 * np.eye(errors.shape[-1]))  # positive despite rounding
        return np.linalg.cholesky(regular / 2) / slopes[..., None]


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
) -> Array:
    """Advance `rows` of (points, χ², gradient) in place, by one trial of each line search at a time.

    Returns for every point whether it came to rest, with no more to gain by the curvature learnt on the way.
    """
    points, chi2, gradient = state
    at_rest = np.zeros(len(points), dtype=bool)
    inverse = np.tile(np.eye(points.shape[1]), (len(rows), 1, 1))  # in the frames' coordinates
    length = np.ones(len(rows))
    for _ in range(steps):
        slope = np.einsum("nij,ni->nj", frames, gradient[rows])
        direction = -np.einsum("nij,nj->ni", inverse, slope)
        fall = np.vecdot(direction, slope)
        at_rest[rows] = fall >= -0.2 * _TOLERANCE
        going = ~at_rest[rows] & (length > 1e-12)
        if not going.all():
            rows, frames, inverse, length, slope, direction, fall = (
                array[going] for array in (rows, frames, inverse, length, slope, direction, fall)
            )
        if not len(rows):
            break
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
    return at_rest


def minimise(
    objective: Objective,
    starts: Array,
    lower: Array,
    upper: Array,
    covariance: Array | None = None,
    restarts: int = 30,
    steps: int | None = None,
) -> Descent:
    """Minimise a χ² from each start. `steps` limits the evaluations between two restarts.

    A `covariance` near the minima, for all starts or for each, saves the first Hessian. A row has converged
    where a measured Hessian shows neither slope nor negative curvature; with no `restarts`, where it rests.
    """
    folding = _Folding(lower, upper)

    def folded(points: Array, rows: Array) -> tuple[Array, Array]:
        values, slopes = folding.external(points)
        chi2, gradient = objective(values, rows)
        return chi2, np.where(np.isfinite(chi2)[:, None], gradient * slopes, np.nan)

    count, size = starts.shape
    converged = np.zeros(count, dtype=bool)
    with np.errstate(all="ignore"):
        points = folding.internal(starts)
        chi2, gradient = folded(points, np.arange(count))
        state = (points, chi2, gradient)
        rows = np.flatnonzero(np.isfinite(chi2))
        if covariance is None:
            frames = 0.01 * (np.abs(points) + 0.1)[..., None] * np.eye(size)
        else:
            frames = folding.frames(points, covariance)
            converged = _descend(folded, state, rows, frames[rows], steps or 5 * size)
        for _ in range(restarts):
            if not len(rows):
                break
            frames[rows], convex = _measure_frames(folded, points[rows], rows, gradient[rows], frames[rows])
            distance = (np.einsum("nij,ni->nj", frames[rows], gradient[rows]) ** 2).sum(axis=1) / 2
            converged[rows] = convex & (distance < _TOLERANCE)
            rows = rows[~converged[rows]]
            _descend(folded, state, rows, frames[rows], steps or 5 * size)
        return Descent(folding.external(points)[0], chi2, converged)
