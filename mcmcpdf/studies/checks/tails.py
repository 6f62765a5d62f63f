"""Far tails that no chain visits, but that would dominate a quoted mean or width.

χ² often levels off as a parameter grows, since its term stops mattering. Under a flat prior the density
there may be tiny, and yet outweigh the peak by its sheer length. So each parameter with a flat prior is
stepped outwards while the others are fitted, and Laplace's method gives its marginal density at each step
(Tierney and Kadane, J. Am. Stat. Assoc. 81 (1986) 82).
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mcmcpdf.analysis import Estimate, Flaw, listing
from mcmcpdf.arrays import Array, Map, chunks
from mcmcpdf.card.flavours import input_flavours
from mcmcpdf.fitting.local import Descender, exact_objective
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.inference.optimise.descent import Objective, sizes_of
from mcmcpdf.inference.optimise.gauss_newton import gauss_newton, linearise
from mcmcpdf.model.pdfs.quadrature import FOR_BOUNDED_EXPONENTS
from mcmcpdf.model.posterior import Posterior

# Distances are from the mean, in the draws' standard deviations.
_NEAREST = 20.0  # Nearer in, what dominates a width has over 1/400 of the weight, and the chains sample it.
# Any plateau dominates an endless range, so "no bound" must mean some distance. At this one, a plateau passes
# if it lies 51 above the minimum in χ²: the data reject it at 7σ. A bound further out counts as none.
HORIZON = 1e4
_PLACES = 4  # along each tail, evenly spaced in the distance's logarithm
_FLAT_PRIOR, _FLAT_REACH = 10.0, 1000.0  # A prior that adds less χ² at this distance is as good as flat.

_TOLERANCE, _STEPS = 0.3, 20  # of each descent: χ² is needed to about 1
_FIRST_DAMPING = 100.0  # the χ² that it costs to change a parameter by its own size
_PROMISING_CHI2 = 100.0  # above the minimum: such a point is finished on the exact χ²
_HOPELESS_CHI2 = 1000.0  # Barriers before plateaus were at most five times their height on HERA fits.
_TAILS_PER_TASK = 24

_VANISHED = 0.1  # of a flavour's momentum at the fit
_REJECTED_CHI2 = 20.0  # above the minimum; the search for minima takes anything deeper for a rival of the fit


class Tail(NamedTuple):
    """One side of one parameter. The arrays run outwards along it."""

    name: str
    bounded: bool  # whether it ends at a bound that was meant, and not at the horizon
    distances: Array
    values: Array  # of the parameter
    excess: Array  # χ² - 2 ln(prior), above the fit's
    log_density: Array  # of the distance, relative to all the posterior that the chains sample
    vanished: list[list[str]]  # the flavours that the proton has all but lost

    def variance(self, counted: Array | bool = True) -> float:
        """What it adds to the parameter's variance, as a share. The density is a power law between places."""
        logarithms = np.log(self.distances)
        heights = np.where(counted, self.log_density + 3 * logarithms, -np.inf).clip(-100, 100)
        rises = np.abs(np.diff(heights)) + 1e-9
        means = np.exp(np.maximum(heights[1:], heights[:-1])) * -np.expm1(-rises) / rises
        return float(means @ np.diff(logarithms))

    @property
    def other_model(self) -> Array:
        """Where the proton lacks a sea flavour, and the data reject that.

        That is one model, the card's with an amplitude set to zero. A flat prior would count it without end,
        which nobody means by leaving out a bound.
        """
        return np.array([*map(bool, self.vanished)]) & (self.excess > _REJECTED_CHI2) & (not self.bounded)


def far_tails(
    posterior: Posterior, fit: Fit, estimates: Mapping[str, Estimate], extremes: Array, map: Map
) -> list[Tail]:
    """The tails beyond the lowest and highest draws (d, 2), wherever a flat prior leaves room for one."""
    sides = []
    for column, name in enumerate(posterior.names):
        mean, sd = estimates[name].mean, estimates[name].sd
        bounds = posterior.lower[column], posterior.upper[column]
        for step, drawn, bound in zip((-sd, sd), extremes[column], bounds, strict=True) if sd > 0 else ():
            # χ² may be infinite on the bound itself.
            side = _Side(
                column, mean, step, max(_NEAREST, (drawn - mean) / step), 0.99 * (bound - mean) / step
            )
            if side.room > 1.5 * side.start and _is_flat(
                posterior, fit.values, column, mean + abs(step) * _FLAT_REACH
            ):
                sides.append(side)
    tasks = (sides[part] for part in chunks(len(sides), _TAILS_PER_TASK))
    follow = partial(_follow, Descender(posterior, fit.values), fit.minima[0].weight)
    return [tail for tails in map(follow, tasks) for tail in tails]


def judge_tails(tails: Sequence[Tail]) -> tuple[list[Flaw], list[str]]:
    """A flaw for each tail that would dominate a variance, or a note if only as another model."""
    flaws, notes = [], []
    for tail in sorted(tails, key=Tail.variance, reverse=True):
        if tail.variance(~tail.other_model) > 1:
            flaws.append(Flaw((tail.name,), _flaw_message(tail)))
        elif tail.variance() > 1:
            notes.append(_note(tail))
    return flaws, notes


def _note(tail: Tail) -> str:
    first = np.argmax(tail.other_model)
    return (
        f"The results are for a proton that has {listing(tail.vanished[first])}. They leave out {tail.name} "
        f"beyond about {_rounded(tail.values[first])}, where it has hardly any and χ² levels off "
        f"{tail.excess[tail.other_model].min():.0f} above its minimum. A bound on {tail.name} would say so "
        "in the card."
    )


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"


def _flaw_message(tail: Tail) -> str:
    worst = np.argmax(np.where(tail.other_model, -np.inf, tail.log_density + 3 * np.log(tail.distances)))
    kind, remedy = ("has a far tail", "nearer bound") if tail.bounded else ("is improper", "bound")
    return (
        f"The posterior {kind} in {tail.name}: χ² levels off, and is only {tail.excess[worst]:.0f} above its "
        f"minimum at {_rounded(tail.values[worst])}. The chains did not go there, but under a flat prior "
        f"that tail would dominate the mean or the width. Give {tail.name} a {remedy} or a prior."
    )


class _Side(NamedTuple):
    column: int
    mean: float
    step: float  # one standard deviation, outwards
    start: float  # in steps
    room: float  # up to the bound, in steps


def _is_flat(posterior: Posterior, centre: Array, column: int, far: float) -> bool:
    """Whether the parameter's prior, bounds aside, is nearly as high at `far` as at the centre."""
    points = np.tile(centre, (2, 1))
    points[1, column] = far
    return bool(np.diff(posterior.prior.penalty(points)[0])[0] < _FLAT_PRIOR)


def _follow(descender: Descender, fit_weight: float, sides: Sequence[_Side]) -> list[Tail]:
    """Measure several tails at once."""
    posterior, centre = descender.posterior, descender.centre
    columns, means, steps, starts, rooms = (np.array(field) for field in zip(*sides, strict=True))
    distances = np.geomspace(starts, np.minimum(rooms, HORIZON), _PLACES)
    values = means + steps * distances
    held = np.eye(len(centre), dtype=bool)[columns]
    points, excess = _profile(descender, held, values)
    volumes = _log_volumes(descender, points, np.tile(held, (_PLACES, 1)))
    volumes -= _log_volumes(descender, centre[None], np.zeros((1, len(centre)), bool))
    log_density = (volumes - excess / 2).reshape(_PLACES, -1)
    log_density += np.log(fit_weight * np.abs(steps) / np.sqrt(2 * np.pi))
    excess = excess.reshape(_PLACES, -1)
    vanished = _vanished(posterior, centre, points)
    return [
        Tail(
            posterior.names[side.column],
            bool(side.room < HORIZON),
            distances[:, at],
            values[:, at],
            excess[:, at],
            log_density[:, at],
            vanished[at :: len(sides)],
        )
        for at, side in enumerate(sides)
    ]


def _profile(descender: Descender, held: Array, values: Array) -> tuple[Array, Array]:
    """The best points with the parameters `held` (tails, d) at `values` (places, tails), and their excess χ².

    Each place starts from the last one, or from the fit if that is better.
    """
    posterior, centre = descender.posterior, descender.centre
    least = posterior.objective(centre)[0][0]

    def excess(points: Array) -> Array:
        return posterior.objective(points, with_gradient=False)[0] - least

    def improve(objective: Objective, points: Array, held: Array, rows: Array) -> None:
        if rows.any():
            starts, residuals = points[rows], descender.problem.residuals
            lower, upper = (
                np.where(held[rows], starts, bound) for bound in (posterior.lower, posterior.upper)
            )
            points[rows] = gauss_newton(
                objective, residuals, starts, lower, upper, _TOLERANCE, _STEPS, _FIRST_DAMPING
            ).values

    expansion = descender.problem.expanded_against(posterior.values[None])
    path = [np.tile(centre, (len(held), 1))]
    for place in values:
        onwards, afresh = (np.where(held, place[:, None], start) for start in (path[-1], centre))
        points = np.where((excess(onwards) <= excess(afresh))[:, None], onwards, afresh)
        improve(expansion, points, held, excess(path[-1]) < _HOPELESS_CHI2)
        path.append(points)
    points, held = np.vstack(path[1:]), np.tile(held, (len(values), 1))
    improve(exact_objective(descender.target), points, held, excess(points) < _PROMISING_CHI2)
    return points, excess(points)


def _log_volumes(descender: Descender, points: Array, held: Array) -> Array:
    """ln √det of the covariance of the parameters that are not held. No width counts as more than a size."""
    with np.errstate(all="ignore"):
        slopes = np.where(held[..., None], 0, linearise(descender.problem.residuals, points)[1])
    curvatures = np.linalg.svd(slopes, compute_uv=False) ** 2
    return np.log(np.where(held, 1, sizes_of(points))).sum(axis=1) - np.log1p(curvatures).sum(axis=1) / 2


def _vanished(posterior: Posterior, centre: Array, points: Array) -> list[list[str]]:
    """For each point, the flavours that have lost nearly all their momentum.

    Valence quarks never vanish: their number sum only moves them to smaller x.
    """
    (x, weights), flavours = FOR_BOUNDED_EXPONENTS.points(), input_flavours(posterior.card.pdfs.flavours)
    with np.errstate(all="ignore"):
        values = posterior.node_values(np.vstack([centre, points]), x).reshape(-1, len(flavours), len(x))
        at_fit, *momenta = np.abs(values) @ (weights * x)
    return [
        [
            each.name
            for each, lost in zip(flavours, row < _VANISHED * at_fit, strict=True)
            if lost and not each.is_valence
        ]
        for row in momenta
    ]
