"""Running a block of chains with frozen tuning, about one mode or between several."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.kernels import Chart, initial_state, transition
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport import Transport
from mcmcpdf.records import record

_OVERDISPERSION = 1.5

# One state of a block: theta (n, d), log density, accepted, divergent.
_Draw = tuple[Array, Array, Array, Array]


@record
class Tuning:
    """One chart for each mode that carries weight."""

    charts: tuple[Chart, ...]


@record
class Chains:
    """Each field is (chain, draw, ...)."""

    theta: Array
    log_density: Array
    accepted: Array
    divergent: Array


def disperse(target: Target, transport: Transport, z: Array) -> Array:
    """The images of z (d, n), each drawn towards the centre until the target's density there is not absurd."""
    with np.errstate(all="ignore"):
        floor = target.log_density(transport.forward(0 * z[:, :1])[0])[0] - 2 * len(z) - 5
        theta, waiting = np.empty(z.shape[::-1]), np.arange(z.shape[1])
        for shrink in (*0.8 ** np.arange(40), 0.0):
            theta[waiting] = transport.forward(shrink * z[:, waiting])[0]
            waiting = waiting[~(target.log_density(theta[waiting]) > floor)]
            if not len(waiting):
                break
    return theta


def start_chains(target: Target, tuning: Tuning, count: int, generator: np.random.Generator) -> Array:
    """Overdispersed starts (count, d), shared equally between the modes whatever their weights."""
    modes = (np.arange(count) + generator.integers(len(tuning.charts))) % len(tuning.charts)
    size = len(tuning.charts[0].transport.layers[-1].frame)
    z = _OVERDISPERSION * generator.standard_normal((size, count))
    theta = np.empty((count, size))
    for mode, chart in enumerate(tuning.charts):
        if (rows := modes == mode).any():
            theta[rows] = disperse(target, chart.transport, z[:, rows])
    return theta


def _about_one_mode(
    target: Target, chart: Chart, theta: Array, generator: np.random.Generator
) -> Iterator[_Draw]:
    guide = chart.guide(target)
    state = initial_state(chart, guide, theta, target.log_density(theta))
    while True:
        state, accepted, divergent, _, _ = transition(chart, target, guide, state, generator)
        yield state.theta.T, state.log_density, accepted, divergent


def log_memberships(charts: tuple[Chart, ...], theta: Array) -> Array:
    """ln P(mode | theta) (modes, n), were each mode a heavy-tailed distribution in its own chart."""
    size = theta.shape[1]
    scores = np.empty((len(charts), len(theta)))
    for score, chart in zip(scores, charts, strict=True):
        z = chart.transport.inverse(theta)
        score[:] = (
            chart.log_mass
            - (size + 10) / 2 * np.log1p((z**2).sum(axis=0) / 10)
            - chart.transport.forward(z)[1]
        )
    scores[~np.isfinite(scores)] = -1e6
    return scores - np.logaddexp.reduce(scores, axis=0)


class _Labelled:
    """The joint density of theta and one mode's label, whose sum over labels is the target."""

    def __init__(self, target: Target, charts: tuple[Chart, ...], mode: int) -> None:
        self._target, self._charts, self._mode = target, charts, mode
        self.gradient = target.gradient

    def log_density(self, theta: Array) -> Array:
        self.plain, self.memberships = self._target.log_density(theta), log_memberships(self._charts, theta)
        return self.plain + self.memberships[self._mode]


def _choose(log_probabilities: Array, generator: np.random.Generator) -> Array:
    return np.argmax(log_probabilities + generator.gumbel(size=log_probabilities.shape), axis=0)


def _between_modes(
    target: Target, charts: tuple[Chart, ...], theta: Array, generator: np.random.Generator
) -> Iterator[_Draw]:
    """Each chain draws a label, moves in that mode's chart, and tries the same z in another chart.

    The jumps give the modes their exact weights (Pompe, Holmes and Łatuszyński, arXiv:1812.02609).
    """
    count = len(theta)
    theta, log_density, memberships = theta.copy(), target.log_density(theta), log_memberships(charts, theta)
    log_masses = np.array([chart.log_mass for chart in charts])

    def keep(rows: Array, accepted: Array, proposed: Array, joint: _Labelled) -> None:
        theta[rows[accepted]], log_density[rows[accepted]] = proposed[accepted], joint.plain[accepted]
        memberships[:, rows[accepted]] = joint.memberships[:, accepted]

    while True:
        labels, destinations = (
            _choose(memberships, generator),
            _choose(np.tile(log_masses[:, None], count), generator),
        )
        accepted, divergent = np.zeros((2, count), dtype=bool)
        z, own = np.empty(theta.shape[::-1]), np.empty(count)
        for mode in np.unique(labels):
            chart, rows, joint = charts[mode], np.flatnonzero(labels == mode), _Labelled(target, charts, mode)
            guide = chart.guide(target)
            state = initial_state(chart, guide, theta[rows], log_density[rows] + memberships[mode, rows])
            state, accepted[rows], divergent[rows], proposal, _ = transition(
                chart, joint, guide, state, generator
            )
            keep(rows, accepted[rows], proposal.theta.T, joint)
            z[:, rows], own[rows] = state.z, state.log_density + state.log_jacobian - chart.log_mass
        for mode in np.unique(destinations[destinations != labels]):
            chart, joint = charts[mode], _Labelled(target, charts, mode)
            rows = np.flatnonzero((destinations == mode) & (labels != mode))
            proposed, log_jacobian = chart.transport.forward(z[:, rows])
            log_ratio = joint.log_density(proposed) + log_jacobian - chart.log_mass - own[rows]
            keep(rows, np.log(generator.random(len(rows))) < log_ratio, proposed, joint)
        yield theta.copy(), log_density.copy(), accepted, divergent


def run_chains(
    target: Target, tuning: Tuning, theta: Array, draws: int, generator: np.random.Generator, thin: int = 1
) -> Chains:
    """Advance the chains at theta (n, d), keeping every `thin`-th state."""
    if len(tuning.charts) == 1:
        states = _about_one_mode(target, tuning.charts[0], theta, generator)
    else:
        states = _between_modes(target, tuning.charts, theta, generator)
    with np.errstate(all="ignore"):
        kept = list(islice(states, thin - 1, draws * thin, thin))
    return Chains(*(np.stack(column, axis=1) for column in zip(*kept, strict=True)))
