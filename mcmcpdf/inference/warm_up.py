"""Warm-up: rounds of chains that learn the map, the force, the step size and the trajectory length.

The amount of work follows from the draws alone, never from a clock or the number of workers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.inference.adaptation import Exploration, explore, with_step
from mcmcpdf.inference.chains import Tuning, disperse
from mcmcpdf.inference.chart import Approximation, Chart
from mcmcpdf.inference.layers import Affine
from mcmcpdf.inference.straighten import fit_transport
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport import Transport

Method = Literal["hmc", "metropolis", "adaptive_metropolis"]

_BLOCKS = 2
_BLOCK_CHAINS = 64
_ROUNDS = (12, 16, 24, *[40] * 9)  # transitions in each; later ones are skipped once the draws have settled
_FEWEST_ROUNDS = 4
_LAST_ROUND = 24
_WALK_ROUNDS = (200, 400, 800)
_SETTLED = 0.2  # the change of any mean, in standard deviations, or of any ln(standard deviation)
_SLOW = 0.25  # an autocorrelation from one draw to the next that calls for longer trajectories
_LONGEST = 2
_TOO_DIVERGENT = 1e-3
_POOR_FORCE = 1.0  # the median error of the stand-in's change in log density along a trajectory
_FORCE_DRAWS = 60  # for each parameter


class Mode(NamedTuple):
    values: Array
    covariance: Array


@dataclass(frozen=True)
class Problem:
    """`approximate` fits a cheap stand-in for the target at some points; else HMC uses the gradient."""

    target: Target
    lower: Array
    upper: Array
    approximate: Callable[[Array], Approximation] | None = None


def _affine(centre: Array, covariance: Array) -> Transport:
    spread = np.sqrt(np.diag(covariance))
    variances, directions = np.linalg.eigh(covariance / np.outer(spread, spread))
    return Transport(
        (Affine(centre[:, None], spread[:, None] * directions * np.sqrt(np.maximum(variances, 1e-14))),)
    )


class _Round(NamedTuple):
    chart: Chart  # with the adapted step
    history: Array  # (chain, draw, d), without the first quarter
    force_error: float
    divergent: float

    @property
    def draws(self) -> Array:
        return self.history.reshape(-1, self.history.shape[2])


def _run_round(
    target: Target, chart: Chart, theta: Array, length: int, seed: np.random.SeedSequence, map: Map
) -> _Round:
    tasks = list(zip(np.split(theta, _BLOCKS), seed.spawn(_BLOCKS), strict=True))
    blocks: list[Exploration] = list(map(partial(explore, target, chart, length), tasks))
    step = float(np.exp(np.mean([np.log(block.step) for block in blocks])))
    history = np.concatenate([block.theta for block in blocks])
    history = history[:, history.shape[1] // 4 :]
    return _Round(
        with_step(chart, step),
        history,
        float(np.mean([block.force_error for block in blocks])),
        float(np.mean([block.divergent for block in blocks])),
    )


def _can_fit(draws: Array) -> bool:
    """Whether the chains moved enough for anything to be learnt."""
    return len(np.unique(draws[:, 0])) > max(2 * _BLOCKS * _BLOCK_CHAINS, 4 * draws.shape[1])


def _have_settled(before: Array, after: Array) -> bool:
    shift = np.abs(after.mean(axis=0) - before.mean(axis=0)) / after.std(axis=0)
    return max(shift.max(), np.abs(np.log(after.std(axis=0) / before.std(axis=0))).max()) < _SETTLED


def _autocorrelation(history: Array) -> float:
    """The largest correlation of a parameter's rank across an accepted trajectory."""
    ranks = history.reshape(-1, history.shape[2]).argsort(axis=0).argsort(axis=0).reshape(history.shape)
    jumps = np.diff(ranks, axis=1)[np.diff(history[..., 0], axis=1) != 0]
    return float(1 - ((jumps**2).sum(axis=0) / max(len(jumps), 1) / (2 * ranks.var(axis=(0, 1)))).min())


def _force_points(transport: Transport, draws: Array, generator: np.random.Generator) -> Array:
    """Draws, their extremes, and points from the map that reach further out."""
    size = draws.shape[1]
    count = _FORCE_DRAWS * max(size, 10)
    with np.errstate(all="ignore"):
        wide = transport.forward(generator.standard_normal((size, count)) * np.geomspace(0.5, 2, count))[0]
    order = draws.argsort(axis=0)
    return np.vstack([draws[:: max(1, len(draws) // count)], draws[np.unique([order[:5], order[-5:]])], wide])


def _learn_hmc(
    problem: Problem, chart: Chart, theta: Array, seed: np.random.SeedSequence, map: Map
) -> _Round:
    generator = np.random.default_rng(seed)
    approximate, draws, settled = problem.approximate, theta, False
    last = _Round(chart, theta[:, None], 0.0, 0.0)
    for index, length in enumerate((*_ROUNDS, _LAST_ROUND)):
        final = settled or index == len(_ROUNDS)
        force = approximate and approximate(_force_points(chart.transport, draws, generator))
        chart = replace(chart, force=force)
        before, last = (
            last,
            _run_round(
                problem.target, chart, last.history[:, -1], _LAST_ROUND if final else length, seed, map
            ),
        )
        chart = last.chart
        if final:
            if last.divergent > _TOO_DIVERGENT:
                return last._replace(chart=replace(chart, refinements=chart.refinements + 1))
            break
        if min(before.force_error, last.force_error) > _POOR_FORCE:
            approximate = None
        settled = index + 1 >= _FEWEST_ROUNDS and _have_settled(before.draws, last.draws)
        if index + 1 >= _FEWEST_ROUNDS and _autocorrelation(last.history) > _SLOW and chart.legs < _LONGEST:
            chart, settled = replace(chart, legs=2 * chart.legs), False
        pooled = (
            np.concatenate([before.history, last.history], axis=1)
            if index + 1 >= _FEWEST_ROUNDS
            else last.history
        )
        draws = pooled.reshape(-1, theta.shape[1])
        if _can_fit(draws):
            chart = replace(chart, transport=fit_transport(draws, problem.lower, problem.upper))
    return last


def _learn_walk(
    problem: Problem, chart: Chart, theta: Array, seed: np.random.SeedSequence, map: Map, adapt: bool
) -> _Round:
    """Proposals with the draws' covariance (Haario et al., Bernoulli 7 (2001) 223), or the mode's errors."""
    draws, size = theta, theta.shape[1]
    for length in _WALK_ROUNDS:
        if _can_fit(draws):
            chart = replace(
                chart, transport=_affine(np.median(draws, axis=0), np.atleast_2d(np.cov(draws.T)))
            )
        frame = chart.transport.forward(np.eye(size))[0].T - chart.transport.forward(np.zeros((size, 1)))[0].T
        walk = np.eye(size) if adapt else np.linalg.solve(frame, np.diag(np.linalg.norm(frame, axis=1)))
        last = _run_round(problem.target, replace(chart, walk=walk), theta, length, seed, map)
        chart, theta, draws = last.chart, last.history[:, -1], last.draws if adapt else theta
    return last


def _learn_chart(
    problem: Problem, mode: Mode, method: Method, seed: np.random.SeedSequence, map: Map
) -> _Round:
    spread = np.minimum(np.sqrt(np.diag(mode.covariance)), problem.upper - problem.lower)
    centre = np.clip(mode.values, problem.lower + 0.1 * spread, problem.upper - 0.1 * spread)
    if not problem.target.log_density(centre[None])[0] > problem.target.log_density(mode.values[None])[0] - 5:
        centre = np.clip(mode.values, problem.lower + 1e-4 * spread, problem.upper - 1e-4 * spread)
    chart = with_step(Chart(_affine(centre, mode.covariance), step=0.1), 0.1)
    z = np.random.default_rng(seed.spawn(1)[0]).standard_normal((len(centre), _BLOCKS * _BLOCK_CHAINS))
    theta = disperse(problem.target, chart.transport, z)
    if method == "hmc":
        return _learn_hmc(problem, chart, theta, seed, map)
    return _learn_walk(problem, chart, theta, seed, map, adapt=method == "adaptive_metropolis")


def warm_up(
    problem: Problem, modes: Sequence[Mode], method: Method, seed: np.random.SeedSequence, map: Map = map
) -> Tuning:
    """Learn a chart for each mode, heaviest first. A mode that an earlier chart covers gets none."""
    charts: list[Chart] = []
    for mode, mode_seed in zip(modes, seed.spawn(len(modes)), strict=True):
        last = _learn_chart(problem, mode, method, mode_seed, map)
        draws = last.history[:, -1]
        with np.errstate(all="ignore"):
            distances = [(chart.transport.inverse(draws) ** 2).sum(axis=0) for chart in (*charts, last.chart)]
            log_jacobian = last.chart.transport.forward(last.chart.transport.inverse(draws))[1]
        if all(np.mean(distance < 2 * draws.shape[1] + 10) < 0.5 for distance in distances[:-1]):
            log_mass = np.median(problem.target.log_density(draws) + log_jacobian + distances[-1] / 2)
            charts.append(replace(last.chart, log_mass=float(log_mass)))
    return Tuning(tuple(charts))
