"""χ² profiles by Lagrange multipliers, for many quantities and heights at once.

A minimum of χ² - λ f is the point of f's profile where the slope is λ (Stump et al., arXiv:hep-ph/0101051).
A fixed λ misses every point where the profile is not convex, and its height is not known beforehand. So each
row minimises (L / k) exp(k (Δχ² / L - 1)) - c f, whose multiplier falls steeply as it passes the height L.
Rounds that miss the height adjust c and double k (Bertsekas's exponential method of multipliers).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.inference.optimise.descent import Descent, Objective

# From points (m, d): χ² above its minimum (m,), infinite where not allowed, and its gradient.
Excess = Callable[[Array], tuple[Array, Array]]
# From points (m, d) and the quantity that each belongs to: its value (m,) and gradient.
Quantity = Callable[[Array, Array], tuple[Array, Array]]
# Minimises an objective from starts near the minimum of χ², where plain BFGS has not sufficed.
Solver = Callable[[Objective, Array], Descent]

_ROUNDS = 8
_RESTARTS = 4
_STIFFEST = 64.0
_QUICK_STEPS = 8  # of plain BFGS; more in many dimensions
_LEVEL = 0.01  # a squared gradient, in Hessian errors, that needs no further search
_FIRST_STIFFNESS = 0.5
_NEAR = 0.06  # a point within this share of its height is taken to it along the profile's slope
_SETTLED = 1e-3  # a move, in Hessian errors, below which a quantity has met its limit


@dataclass(frozen=True, eq=False)
class ProfilePoints:
    """Each field is (quantities, heights). A height is a signed √Δχ², negative below the best value.

    `values` and `excess` are the exact points found. `ends` are the values at the heights asked for, or the
    quantity's limits where the bounds come first. A search that failed leaves its last point.
    """

    values: Array
    excess: Array
    ends: Array
    converged: Array


class _Search:
    """One row for each quantity and height."""

    def __init__(
        self,
        quantity: Quantity,
        which: Array,
        goal: Array,
        minimum: tuple[Array, Array],
        bounds: tuple[Array, Array],
    ) -> None:
        self.quantity, self.which, self.goal, self.bounds = quantity, which, goal, bounds
        self.centre, self.covariance = minimum
        self.best, gradient = quantity(np.tile(self.centre, (len(which), 1)), which)
        errors = np.sqrt(np.vecdot(gradient @ self.covariance, gradient))
        self.varying, self.errors = np.flatnonzero(errors > 0), np.where(errors > 0, errors, 1)
        self.pull, self.stiffness = 2 * goal / self.errors, np.full(len(goal), _FIRST_STIFFNESS)
        self.theta = self.centre + (gradient @ self.covariance) * (goal / self.errors)[:, None]

    def _draw_in(self, excess: Excess) -> None:
        """Move the points towards the minimum where χ² is far above its height."""
        rows = self.varying
        for _ in range(30):
            if not len(rows := rows[~(excess(self.theta[rows])[0] < 3 * self.goal[rows] ** 2 + 1)]):
                break
            self.theta[rows] = self.centre + 0.7 * (self.theta[rows] - self.centre)

    def _objective(self, excess: Excess, rows: Array, points: Array, subset: Array) -> tuple[Array, Array]:
        own, points = rows[subset], np.clip(np.nan_to_num(points), *self.bounds)
        (rise, slope), (value, direction) = excess(points), self.quantity(points, self.which[own])
        height, pull, stiffness = self.goal[own] ** 2, self.pull[own], self.stiffness[own]
        weight = np.exp(stiffness * (rise / height - 1))
        total = weight * height / stiffness - pull * (value - self.best[own])
        return np.where(np.isfinite(total), total, np.inf), weight[:, None] * slope - pull[
            :, None
        ] * direction

    def _solve(self, excess: Excess, solver: Solver, rows: Array) -> Array:
        """Move the rows to their minima, and say which got there. Most need only the fit's covariance."""
        objective = partial(self._objective, excess, rows)
        steps = max(_QUICK_STEPS, len(self.centre) // 4)
        theta = minimise(objective, self.theta[rows], *self.bounds, self.covariance, 0, steps).values
        with np.errstate(all="ignore"):
            slope = objective(theta, np.arange(len(rows)))[1]
            solved = np.vecdot(slope @ self.covariance, slope) < _LEVEL
        if len(rest := np.flatnonzero(~solved)):
            objective = partial(self._objective, excess, rows[rest])
            descent = solver(objective, theta[rest])
            theta[rest], solved[rest] = descent.values, descent.converged
        self.theta[rows] = np.clip(theta, *self.bounds)
        return solved

    def run(self, excess: Excess, solver: Solver) -> ProfilePoints:
        self._draw_in(excess)
        rows, count = self.varying, len(self.goal)
        found = ProfilePoints(self.best.copy(), np.zeros(count), self.best.copy(), np.ones(count, dtype=bool))
        found.values[rows] = np.nan
        for _ in range(_ROUNDS):
            if not len(rows):
                break
            solved, theta, goal = self._solve(excess, solver, rows), self.theta[rows], self.goal[rows]
            values, rise = self.quantity(theta, self.which[rows])[0], excess(theta)[0]
            ratio = np.sqrt(rise.clip(1e-12, 1e12)) / np.abs(goal)
            easing = np.exp((self.stiffness[rows] * (1 - ratio**2)).clip(-30, 30))  # the multiplier over c
            arrived = solved & (np.abs(ratio - 1) < _NEAR)
            limited = (np.abs(values - found.values[rows]) < _SETTLED * self.errors[rows]) & (ratio < 1)
            step = 2 * goal**2 * ratio * (1 - ratio) / (self.pull[rows] * easing)
            found.values[rows], found.excess[rows] = values, rise
            found.ends[rows] = values + np.where(arrived, step, 0)
            going = ~(arrived | limited)
            found.converged[rows], rows = ~going, rows[going]
            self.pull[rows] *= (easing / ratio).clip(0.1, 10)[going]
            self.stiffness[rows] = np.minimum(2 * self.stiffness[rows], _STIFFEST)
        return found


def profile(
    excess: Excess,
    quantity: Quantity,
    indices: Array,
    heights: Array,
    minimum: tuple[Array, Array],
    bounds: tuple[Array, Array],
    solver: Solver | None = None,
) -> ProfilePoints:
    """Profile the quantities `indices` about the `minimum`, which is its place and covariance.

    The default `solver` is BFGS with measured Hessians, which suits few parameters.
    """

    def with_hessians(objective: Objective, starts: Array) -> Descent:
        return minimise(objective, starts, *bounds, restarts=_RESTARTS)

    which, goal = (grid.ravel() for grid in np.meshgrid(indices, heights, indexing="ij"))
    found = _Search(quantity, which, goal, minimum, bounds).run(excess, solver or with_hessians)
    return ProfilePoints(*(field.reshape(len(indices), -1) for field in vars(found).values()))
