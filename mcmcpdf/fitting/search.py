"""The search for minima of χ² - 2 ln(prior): waves of starts that descend together."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.fitting.least_squares import LeastSquares
from mcmcpdf.fitting.starts import crossings, leaps, scatter
from mcmcpdf.fitting.streams import Stream, generator
from mcmcpdf.inference.optimise.bfgs import Descent, Objective, minimise
from mcmcpdf.model.posterior import Posterior

_SPREADS = np.geomspace(0.1, 2.0, 24)  # of one block's starts, relative to the parameters' sizes
_WAVES = 8
_LEAPING = 3  # minima in each wave
_EARLY_RESTARTS, _RESTARTS = 2, 6
_HOPELESS_CHI2 = 150.0  # a start this far behind after the early restarts is dropped
_SAME_CHI2 = 0.02
_RIVAL_CHI2, _MOST_RIVALS = 20.0, 16  # a wide minimum this far above the best can still outweigh it
_REPORTED_CHI2, _MOST_REPORTED = 50.0, 6


def exact_objective(posterior: Posterior) -> Objective:
    """χ² - 2 ln(prior), as the minimisers take it."""
    return lambda theta, rows: posterior.objective(np.clip(theta, posterior.lower, posterior.upper))


def _alike(points: Array, point: Array) -> Array:
    """Which rows of `points` could be the same minimum as `point`."""
    return np.all(np.isclose(points, point, rtol=0.1, atol=0.02), axis=1)


def _distinct(descents: list[Descent], most: int = _MOST_RIVALS) -> Descent:
    """The best point, then each other minimum once, deepest first. Only rivals of the best exceed `most`."""
    values, chi2, converged = (
        np.concatenate([getattr(descent, field) for descent in descents])
        for field in ("values", "chi2", "converged")
    )
    order = np.argsort(chi2, kind="stable")
    kept, best = [order[0]], chi2[order[0]]
    for row in order[converged[order] & (chi2[order] < best + _REPORTED_CHI2)]:
        if len(kept) >= (_MOST_RIVALS if chi2[row] < best + _RIVAL_CHI2 else most):
            break
        if not (_alike(values[kept], values[row]) & (chi2[row] - chi2[kept] < _SAME_CHI2)).any():
            kept.append(row)
    return Descent(values[kept], chi2[kept], converged[kept])


def _search_block(posterior: Posterior, predictions: Array, starts: Array) -> Descent:
    """Where the promising starts end, with errors frozen at these predictions. The first is among them."""
    objective = LeastSquares(posterior, posterior.errors.frozen(predictions)).against(
        np.broadcast_to(posterior.values, (len(starts), len(predictions)))
    )
    early = minimise(objective, starts, posterior.lower, posterior.upper, restarts=_EARLY_RESTARTS)
    promising = early.values[early.chi2 <= np.fmax(early.chi2.min() + _HOPELESS_CHI2, early.chi2[0])]
    return minimise(objective, promising, posterior.lower, posterior.upper, restarts=_RESTARTS)


def _polish(posterior: Posterior, start: Array) -> Descent:
    objective = exact_objective(posterior.changed(centre=start))
    return minimise(objective, start[None], posterior.lower, posterior.upper, restarts=_RESTARTS)


def _wave_blocks(posterior: Posterior, known: Array, leap_from: Array, wave: int) -> list[Array]:
    """Blocks of starts. One lies about the card's: the best point may be narrow, and far from the rest."""
    stream = partial(generator, posterior.card.seed, Stream.FIT, wave)
    blocks = [
        np.vstack([known[0], scatter(posterior, centre, _SPREADS, stream(block))])
        for block, centre in enumerate((known[0], posterior.start))
    ]
    if len(known) > 2:
        blocks.append(crossings(posterior, known, len(_SPREADS), stream(2)))
    return blocks + [leaps(posterior, minimum) for minimum in leap_from]


def _next_to_leap(found: Descent, tried: list[float]) -> list[int]:
    """The rivals to leap from next, skipping depths already tried: a flat valley has no end of minima."""
    rivals = np.flatnonzero(found.chi2 < found.chi2[0] + _RIVAL_CHI2).tolist()
    return [row for row in rivals if not np.isclose(tried, found.chi2[row], 0, _SAME_CHI2).any()][:_LEAPING]


def search(posterior: Posterior, map: Map, earlier: Sequence[Array] = ()) -> tuple[Array, Array]:
    """The distinct minima, deepest first, and the one to which the card's start descends.

    Each wave descends on the cheap χ² with frozen errors, and its new ends on the exact one. Waves go on
    until every rival of the best has been leapt from. The minima of an `earlier` search count as such.
    """
    polish = partial(_polish, posterior)
    polished = list(map(polish, earlier))
    tried_depths = [float(each.chi2[0]) for each in polished]
    known, predictions, frozen_depth = posterior.start[None], posterior.data.values, np.inf
    seen_ends = leap_from = known[:0]
    for wave in range(_WAVES):
        blocks = _wave_blocks(posterior, known, leap_from, wave)
        descents = list(map(partial(_search_block, posterior, predictions), blocks))
        from_start = [] if wave else [descents[0].values[0]]
        seen_ends = np.vstack([seen_ends, *from_start])
        ends = [end for end in _distinct(descents).values if not _alike(seen_ends, end).any()]
        polished += map(polish, from_start + ends)
        found, seen_ends = _distinct(polished), np.vstack([seen_ends, *ends])
        known, rows = found.values, _next_to_leap(found, tried_depths)
        if not rows:
            break
        leap_from, tried_depths = known[rows], tried_depths + found.chi2[rows].tolist()
        if found.chi2[0] < frozen_depth - _RIVAL_CHI2:
            predictions, frozen_depth = posterior.predictions(known[0])[0], found.chi2[0]
    return _distinct(polished, _MOST_REPORTED).values, polished[len(earlier)].values[0]
