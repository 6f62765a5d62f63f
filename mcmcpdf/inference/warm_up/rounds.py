"""Warm-up: rounds of chains that learn the map, the force, the step size and the trajectory length.

The amount of work follows from the draws alone, never from a clock or the number of workers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.inference.mcmc.chains import Tuning, disperse
from mcmcpdf.inference.mcmc.chart import Chart
from mcmcpdf.inference.target import POOR_FORCE, Problem, Target
from mcmcpdf.inference.transport.fit import fit_transport
from mcmcpdf.inference.transport.layers import Affine
from mcmcpdf.inference.transport.transport import Transport
from mcmcpdf.inference.warm_up.mixture_fit import learn_cover
from mcmcpdf.inference.warm_up.step_size import Exploration, explore, with_step

Method = Literal["hmc", "metropolis", "adaptive_metropolis"]

_BLOCKS = 2
_BLOCK_CHAINS = 64
# Transitions in each round.
_FIRST_ROUNDS = (12, 16, 24, 40)
_SETTLING_ROUNDS = (40, 40, 40)  # while the draws' means or widths still change
_TAIL_ROUNDS = (80, 120)  # a hard posterior's map needs many draws from its tails
_LAST_ROUND = 24
_WALK_ROUNDS = (200, 400, 800)
_SETTLED = 0.2  # the change of any mean, in standard deviations, or of any ln(standard deviation)
_SLOW = 0.2  # an autocorrelation from one draw to the next that calls for longer trajectories
_MOST_LEGS = 3
_EASY_STEPS = 10  # in a trajectory
_STRAY = 8.0  # a few draws this far out in the last map belong to another mode, and would spoil the next
_SETBACK = 0.6  # a map or force that cuts the acceptance by this factor ends the learning
_SOME_DIVERGE, _MANY_DIVERGE = 1e-3, 0.03  # shares between which one more refinement is worth its cost
_COVERED = 0.3  # the share of chains
_POOR_ACCEPTANCE = 0.25  # below it, a poor force is to blame
_FORCE_DRAWS = 60  # for each parameter
_SHORT_TRAJECTORY = 5  # steps; with one mode, no mixture is faster than that
_MIXTURE_SIZE = 20  # parameters; in more, no affordable mixture covers a curved posterior


class Mode(NamedTuple):
    values: Array
    covariance: Array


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


def _moving(history: Array) -> float:
    """The share of transitions that moved."""
    return float(np.mean(np.diff(history[..., 0], axis=1) != 0))


def _lengths(rounds: list[_Round], thorough: bool) -> Iterator[int]:
    """The transitions in each round, given the `rounds` so far, which grow as this is read."""
    yield from _FIRST_ROUNDS
    for length in _SETTLING_ROUNDS:
        if _have_settled(rounds[-2].draws, rounds[-1].draws):
            break
        yield length
    if thorough and rounds[-1].chart.steps > _EASY_STEPS:
        yield from _TAIL_ROUNDS
    yield _LAST_ROUND


def _refitted(problem: Problem, rounds: list[_Round], generator: np.random.Generator) -> Chart:
    """The last round's chart, with a map and a force fitted to the latest draws."""
    last, mature = rounds[-1], len(rounds) >= len(_FIRST_ROUNDS)
    chart, draws = last.chart, last.draws
    if mature:
        draws = np.hstack([rounds[-2].history, last.history]).reshape(-1, draws.shape[1])
        with np.errstate(all="ignore"):
            usual = np.abs(chart.transport.inverse(draws)).max(axis=0) < _STRAY
        draws = draws[usual] if usual.mean() > 0.95 else draws
        if _autocorrelation(last.history) > _SLOW:
            chart = replace(chart, legs=_MOST_LEGS)
    if _can_fit(draws):
        chart = replace(chart, transport=fit_transport(draws, problem.lower, problem.upper))
    poor = (
        min(each.force_error for each in rounds[-2:]) > POOR_FORCE
        and _moving(last.history) < _POOR_ACCEPTANCE
    )
    if chart.force is None or problem.approximate is None or (poor and len(rounds) > 1):
        return replace(chart, force=None)
    return replace(chart, force=problem.approximate(_force_points(chart.transport, draws, generator)))


def _is_setback(last: _Round, before: _Round) -> bool:
    return _moving(last.history) < _SETBACK * _moving(before.history) or last.divergent > _MANY_DIVERGE


def _hmc_rounds(
    problem: Problem, chart: Chart, theta: Array, seed: np.random.SeedSequence, map: Map, thorough: bool
) -> Iterator[_Round]:
    """Each round runs with the map and force fitted to the draws before it."""
    generator = np.random.default_rng(seed)
    rounds: list[_Round] = []
    if problem.approximate:
        chart = replace(chart, force=problem.approximate(_force_points(chart.transport, theta, generator)))
    for length in _FIRST_ROUNDS[:2] if problem.improper else _lengths(rounds, thorough):
        if rounds:
            try:
                chart, theta = _refitted(problem, rounds, generator), rounds[-1].history[:, -1]
            except np.linalg.LinAlgError:  # Draws that run off to infinity teach nothing more.
                return
        last = _run_round(problem.target, chart, theta, length, seed, map)
        if len(rounds) >= len(_FIRST_ROUNDS) and _is_setback(last, rounds[-1]):
            return
        rounds.append(last)
        yield last


def _walk_rounds(
    problem: Problem, chart: Chart, theta: Array, seed: np.random.SeedSequence, map: Map, adapt: bool
) -> Iterator[_Round]:
    """Proposals with the draws' covariance (Haario et al., Bernoulli 7 (2001) 223), or the mode's errors."""
    size = theta.shape[1]
    frame = (chart.transport.forward(np.eye(size))[0] - chart.transport.forward(np.zeros((size, 1)))[0]).T
    chart = replace(
        chart, walk=np.eye(size) if adapt else np.linalg.solve(frame, np.diag(np.linalg.norm(frame, axis=1)))
    )
    for length in _WALK_ROUNDS:
        yield (last := _run_round(problem.target, chart, theta, length, seed, map))
        chart, theta = last.chart, last.history[:, -1]
        if adapt and _can_fit(last.draws):
            chart = replace(
                chart, transport=_affine(np.median(last.draws, axis=0), np.atleast_2d(np.cov(last.draws.T)))
            )


def _rounds(
    problem: Problem, mode: Mode, method: Method, seed: np.random.SeedSequence, map: Map, thorough: bool
) -> Iterator[_Round]:
    spread = np.minimum(np.sqrt(np.diag(mode.covariance)), problem.upper - problem.lower)
    centre = np.clip(mode.values, problem.lower + 1e-3 * spread, problem.upper - 1e-3 * spread)
    chart = with_step(Chart(_affine(centre, mode.covariance), step=0.1), 0.1)
    if problem.improper:
        chart = replace(chart, refinements=0)
    z = np.random.default_rng(seed.spawn(1)[0]).standard_normal((len(centre), _BLOCKS * _BLOCK_CHAINS))
    theta = disperse(problem.target, chart.transport, z)
    if method == "hmc":
        return _hmc_rounds(problem, chart, theta, seed, map, thorough)
    return _walk_rounds(problem, chart, theta, seed, map, adapt=method == "adaptive_metropolis")


def _contains(chart: Chart, theta: Array) -> bool:
    with np.errstate(all="ignore"):
        return np.mean((chart.transport.inverse(theta) ** 2).sum(axis=0) < 2 * theta.shape[1] + 10) > _COVERED


def _finished_chart(target: Target, last: _Round) -> Chart:
    chart, theta = last.chart, last.history[:, -1]
    with np.errstate(all="ignore"):
        z = chart.transport.inverse(theta)
        log_masses = target.log_density(theta) + chart.transport.forward(z)[1] + (z**2).sum(axis=0) / 2
    refinements = chart.refinements + (chart.refinements and _SOME_DIVERGE < last.divergent < _MANY_DIVERGE)
    return replace(chart, log_mass=float(np.nanmedian(log_masses)), refinements=refinements)


def warm_up(
    problem: Problem,
    modes: Sequence[Mode],
    method: Method,
    seed: np.random.SeedSequence,
    map: Map = map,
    charts_only: bool = False,
) -> Tuning:
    """Learn a chart for each mode, and a cover for them all if HMC in the charts would be slow.

    A mode whose chains drift into an earlier one gets no chart of its own, but the cover includes it.
    """
    may_cover = (
        method == "hmc" and len(problem.lower) <= _MIXTURE_SIZE and not (charts_only or problem.improper)
    )
    charts, histories = list[Chart](), []
    for mode, mode_seed in zip(modes, seed.spawn(len(modes)), strict=True):
        rounds = []
        for last in _rounds(problem, mode, method, mode_seed, map, thorough=not (charts or may_cover)):
            rounds.append(last.history)
            if any(_contains(chart, last.history[:, -1]) for chart in charts):
                break
        else:
            charts.append(_finished_chart(problem.target, last))
        histories.append(np.hstack(rounds))
    if not may_cover or (len(modes) == 1 and charts[0].steps * charts[0].legs <= _SHORT_TRAJECTORY):
        return Tuning(tuple(charts))
    cover, runaway = learn_cover(problem, histories, seed.spawn(1)[0], map)
    if runaway is not None and runaway.any():
        return Tuning((replace(charts[0], refinements=0, legs=1),), runaway=runaway)
    if cover is None:  # The charts must do after all, and need their tails.
        return warm_up(problem, modes, method, seed, map, charts_only=True)
    return Tuning(tuple(charts), cover)
