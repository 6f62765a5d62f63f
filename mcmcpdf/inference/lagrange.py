"""χ² profiles by Lagrange multipliers, for many quantities and heights at once.

A minimum of χ² - λ f is the point of f's profile where the slope is λ (Stump et al., arXiv:hep-ph/0101051).
A fixed λ misses every point where the profile is not convex, and its height is not known beforehand. So each
row minimises (L / k) exp(k (Δχ² / L - 1)) - c f, whose multiplier falls steeply as it passes the height L.
Rounds that miss the height adjust c and double k (Bertsekas's exponential method of multipliers).
"""

from collections.abc import Callable

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.minimise import minimise
from mcmcpdf.records import record

# From points (m, d): χ² above its minimum (m,), infinite where not allowed, and its gradient.
Excess = Callable[[Array], tuple[Array, Array]]
# From points (m, d) and the quantity that each belongs to: its value (m,) and gradient.
Quantity = Callable[[Array, Array], tuple[Array, Array]]

_ROUNDS = 8
_RESTARTS = 4
_QUICK_STEPS = 9
_LEVEL = 1e-3  # a squared gradient, in Hessian errors, that needs no further search
_FIRST_STIFFNESS = 0.5
_NEAR = 0.06  # a point within this share of its height is taken to it along the profile's slope
_SETTLED = 1e-3  # a move, in Hessian errors, below which a quantity has met its limit


@record
class ProfilePoints:
    """Each field is (quantities, heights). A height is a signed √Δχ², negative below the best value.

    `values` and `excess` are the exact points found. `ends` are the values at the heights asked for, or the
    quantity's limits where the bounds come first. A search that failed leaves its last point.
    """

    values: Array
    excess: Array
    ends: Array
    converged: Array


def profile(
    excess: Excess,
    quantity: Quantity,
    indices: Array,
    heights: Array,
    minimum: tuple[Array, Array],
    bounds: tuple[Array, Array],
) -> ProfilePoints:
    """Profile the quantities `indices` about the `minimum`, which is its place and covariance."""
    centre, covariance = minimum
    which, goal = (grid.ravel() for grid in np.meshgrid(indices, heights, indexing="ij"))
    best, gradient = quantity(np.tile(centre, (len(which), 1)), which)
    errors = np.sqrt(np.vecdot(gradient @ covariance, gradient))
    rows = np.flatnonzero(errors > 0)
    errors[errors == 0] = 1
    pull, stiffness = 2 * goal / errors, _FIRST_STIFFNESS
    theta = _starts(excess, centre, (gradient @ covariance) * (goal / errors)[:, None], goal**2)
    found = ProfilePoints(best.copy(), np.zeros(len(best)), best.copy(), np.ones(len(best), dtype=bool))

    def objective(points: Array, subset: Array) -> tuple[Array, Array]:
        own, points = rows[subset], np.clip(np.nan_to_num(points), *bounds)
        (rise, slope), (value, direction) = excess(points), quantity(points, which[own])
        weight = np.exp(stiffness * (rise / goal[own] ** 2 - 1))
        total = weight * goal[own] ** 2 / stiffness - pull[own] * (value - best[own])
        total_slope = weight[:, None] * slope - pull[own, None] * direction
        return np.where(np.isfinite(total), total, np.inf), total_slope

    def solve() -> Array:
        """Move `rows` to their minima, and say which got there. Most need no measured Hessian."""
        theta[rows] = minimise(objective, theta[rows], *bounds, covariance, 0, _QUICK_STEPS).values
        with np.errstate(all="ignore"):
            slope = objective(theta[rows], np.arange(len(rows)))[1]
            solved = np.vecdot(slope @ covariance, slope) < _LEVEL
        if len(rest := np.flatnonzero(~solved)):
            descent = minimise(
                lambda points, some: objective(points, rest[some]),
                theta[rows[rest]],
                *bounds,
                restarts=_RESTARTS,
            )
            theta[rows[rest]], solved[rest] = descent.values, descent.converged
        return solved

    for _ in range(_ROUNDS):
        if not len(rows):
            break
        solved = solve()
        theta[rows] = np.clip(theta[rows], *bounds)
        values, rise = quantity(theta[rows], which[rows])[0], excess(theta[rows])[0]
        ratio = np.sqrt(rise.clip(min=1e-12)) / np.abs(goal[rows])
        multiplier = pull[rows] * np.exp((stiffness * (1 - ratio**2)).clip(-30, 30))
        arrived = solved & (np.abs(ratio - 1) < _NEAR)
        limited = (np.abs(values - found.values[rows]) < _SETTLED * errors[rows]) & (ratio < 1) & ~arrived
        step = 2 * goal[rows] ** 2 * ratio * (1 - ratio) / multiplier
        found.values[rows], found.excess[rows] = values, rise
        found.ends[rows] = values + np.where(arrived, step, 0)
        found.converged[rows] = arrived | limited
        pull[rows] *= (multiplier / pull[rows] / ratio).clip(0.1, 10)
        stiffness *= 2
        rows = rows[~found.converged[rows]]
    return ProfilePoints(*(field.reshape(len(indices), -1) for field in vars(found).values()))


def _starts(excess: Excess, centre: Array, steps: Array, heights: Array) -> Array:
    """The quadratic approximation's points, drawn in where the true χ² is far higher."""
    for _ in range(30):
        far = ~(excess(centre + steps)[0] < 3 * heights + 1)
        if not far.any():
            break
        steps[far] *= 0.7
    return centre + steps
