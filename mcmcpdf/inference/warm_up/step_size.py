"""One block of warm-up chains, whose step size adapts as they run."""

from dataclasses import replace

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.chart import Chart
from mcmcpdf.inference.mcmc.hmc import hmc, integrate, kick_at
from mcmcpdf.inference.mcmc.metropolis import walk
from mcmcpdf.inference.target import Target
from mcmcpdf.records import record

# A third of a normal mode's period: means gain from the anticorrelation, and widths lose little.
TRAJECTORY = 2.1

_MOST_STEPS = 64
_FEWEST_STEPS = 2
_HMC_ACCEPTANCE = 0.92
_WALK_ACCEPTANCE = 0.234  # Roberts, Gelman and Gilks, Ann. Appl. Probab. 7 (1997) 110
_SEARCH_STEPS = 6
_WALK_STRIDE = 10


@record
class Exploration:
    theta: Array  # (chain, draw, d)
    step: float
    force_error: float  # the median error of the guide's log density
    divergent: float  # the share of trajectories


def with_step(chart: Chart, step: float) -> Chart:
    """The chart with about this step, and as many steps as make up a trajectory."""
    if chart.walk is not None:
        return replace(chart, step=step)
    steps = int(np.clip(np.ceil(TRAJECTORY / step), _FEWEST_STEPS, _MOST_STEPS))
    return replace(chart, step=min(step, TRAJECTORY / steps), steps=steps)


def _guide_acceptance(chart: Chart, guide: Target, z: Array, generator: np.random.Generator) -> float:
    """The mean of exp(-|ΔH|) over one leg, for the guide's energy: no step can mend the guide's errors."""

    def energy(z: Array, momentum: Array) -> Array:
        theta, log_jacobian = chart.transport.forward(z)
        return (momentum**2).sum(axis=0) / 2 - log_jacobian - guide.log_density(theta)

    momentum = generator.standard_normal(z.shape)
    end, end_momentum, _ = integrate(
        chart, guide, z, momentum, kick_at(chart, guide, z), np.array(chart.step)
    )
    return float(np.nan_to_num(np.exp(-np.abs(energy(end, end_momentum) - energy(z, momentum)))).mean())


def _adapted(step: float, excess_acceptance: float, index: int) -> float:
    """One Robbins-Monro update."""
    return float(
        np.clip(step * np.exp(np.clip(6 * excess_acceptance / (1 + index / 3), -1, 0.5)), 1e-4, TRAJECTORY)
    )


def _search_step(chart: Chart, guide: Target, theta: Array, generator: np.random.Generator) -> Chart:
    z, step = chart.transport.inverse(theta), chart.step
    for index in range(_SEARCH_STEPS):
        trial = replace(with_step(chart, step), step=step)
        step = _adapted(step, _guide_acceptance(trial, guide, z, generator) - _HMC_ACCEPTANCE, index)
    return with_step(chart, step)


def _explore_by_hmc(
    target: Target, chart: Chart, length: int, theta: Array, generator: np.random.Generator
) -> Exploration:
    guide = chart.guide(target)
    chart = _search_step(chart, guide, theta, generator)
    chains = hmc(chart, target, guide, theta, length, generator)
    ends = [
        chains.log_density[:, draw] - guide.log_density(chains.theta[:, draw]) for draw in (length // 2, -1)
    ]
    errors = np.nan_to_num(np.abs(np.concatenate(ends) - np.median(ends)), nan=np.inf)
    step = _search_step(chart, guide, chains.theta[:, -1], generator).step
    return Exploration(chains.theta, step, float(np.median(errors)), float(chains.divergent.mean()))


def _explore_by_walk(
    target: Target, chart: Chart, length: int, theta: Array, generator: np.random.Generator
) -> Exploration:
    history = []
    for index in range(length // _WALK_STRIDE):
        chains = walk(chart, target, theta, _WALK_STRIDE, generator)
        chart = replace(chart, step=_adapted(chart.step, chains.accepted.mean() - _WALK_ACCEPTANCE, index))
        theta = chains.theta[:, -1]
        history.append(theta)
    return Exploration(np.stack(history, axis=1), chart.step, 0.0, 0.0)


def explore(
    target: Target, chart: Chart, length: int, task: tuple[Array, np.random.SeedSequence]
) -> Exploration:
    """Run `length` transitions from the task's points, and find the step that suits them."""
    method = _explore_by_hmc if chart.walk is None else _explore_by_walk
    with np.errstate(all="ignore"):
        return method(target, chart, length, task[0], np.random.default_rng(task[1]))
