"""Chains for a posterior that no single map straightens: independent proposals between short trajectories.

Proposals come from a mixture that covers every mode, so one step can cross the whole posterior. Trajectories
free the chains that come to a place which the mixture covers poorly (as in Gabrié, Rotskoff and
Vanden-Eijnden, arXiv:2105.12603). Both end in a Metropolis test on the exact density.
"""

from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.chart import Chains
from mcmcpdf.inference.mcmc.hmc import ENERGY_RANGE
from mcmcpdf.inference.mcmc.mixture import Mixture, choose
from mcmcpdf.inference.target import Approximation, Target
from mcmcpdf.inference.transport.transport import Transport
from mcmcpdf.records import record

_BATCH = 1024  # candidates that are screened at once
_TRIES = 4  # candidates for each proposal
_CYCLE = 5  # transitions, of which the first is a trajectory
_LEAPFROG_STEPS = 8
_SHORTEST_STEP, _LONGEST_STEP = 0.02, 0.3  # in a component's standard deviations
_FINE_STEP = 0.03  # a trajectory that fails below this step is divergent
_LOG_SCREEN_RANGE = (-3.0, 30.0)  # so that a guide that is far too low somewhere traps no chain there


class Candidates(NamedTuple):
    theta: Array  # (n, d)
    log_proposal: Array  # the mixture's density in theta
    screen: Array  # about the posterior's density over the mixture's, from the guide


@record
class Cover:
    """A mixture in the coordinates x of a map, and a guide that holds wherever the mixture reaches."""

    transport: Transport
    mixture: Mixture
    force: Approximation | None  # None: the target itself
    log_norm: float  # about the logarithm of the mean of guide / mixture

    def guide(self, target: Target) -> Target:
        return target if self.force is None else self.force.bind(target)

    def screened(self, guide: Target, x: Array) -> Candidates:
        theta, log_jacobian = self.transport.forward(x)
        log_proposal = self.mixture.log_density(x) - log_jacobian
        log_screen = np.nan_to_num(guide.log_density(theta) - log_proposal - self.log_norm, nan=-np.inf)
        return Candidates(theta, log_proposal, np.exp(np.clip(log_screen, *_LOG_SCREEN_RANGE)))

    def candidates(self, guide: Target, count: int, generator: np.random.Generator) -> Candidates:
        batches = [
            self.screened(guide, self.mixture.draw(min(_BATCH, count - done), generator))
            for done in range(0, count, _BATCH)
        ]
        return Candidates(*map(np.concatenate, zip(*batches, strict=True)))


def trajectory(
    cover: Cover, target: Target, guide: Target, theta: Array, before: Array, generator: np.random.Generator
) -> tuple[Array, Array, Array, Array]:
    """Leapfrog in the metric of a nearby component, whose choice counts in the Metropolis test.

    Returns the new theta, its log density, and which trajectories were accepted and divergent.
    """

    def choices(x: Array) -> Array:
        weights = np.sqrt(cover.mixture.memberships(x))
        return weights / weights.sum(axis=0)

    def kick(x: Array) -> Array:
        return np.einsum("nij,in->jn", frames, cover.transport.gradient(guide, x))

    def energy(x: Array, momentum: Array, log_density: Array) -> Array:
        return (momentum**2).sum(axis=0) / 2 - log_density - cover.transport.forward(x)[1]

    x = cover.transport.inverse(theta)
    outward = choices(x)
    chosen = choose(outward, generator), np.arange(len(theta))
    step = _LONGEST_STEP * (_SHORTEST_STEP / _LONGEST_STEP) ** generator.random(len(theta))
    frames = cover.mixture.frames[chosen[0]] * step[:, None, None]
    momentum = generator.standard_normal(x.shape)
    gain = energy(x, momentum, before)
    for index in range(_LEAPFROG_STEPS):
        momentum += kick(x) / (1 if index else 2)
        x = x + np.einsum("nij,jn->in", frames, momentum)
    end = cover.transport.forward(x)[0]
    after = target.log_density(end)
    gain -= energy(x, momentum + kick(x) / 2, after)
    accepted = np.log(generator.random(len(theta))) < gain + np.log(choices(x)[chosen] / outward[chosen])
    divergent = (step < _FINE_STEP) & ~accepted & ~(gain > -ENERGY_RANGE)
    return np.where(accepted[:, None], end, theta), np.where(accepted, after, before), accepted, divergent


def _leaps(
    cover: Cover, target: Target, guide: Target, chains: Chains, draws: range, generator: np.random.Generator
) -> None:
    """Fill in these draws by multiple-try Metropolis (Liu, Liang and Wong, JASA 95 (2000) 121).

    The guide picks one of the tries, and the test corrects for its error there.
    """
    if not draws:
        return
    theta, log_density = chains.theta[:, draws[0] - 1], chains.log_density[:, draws[0] - 1]
    count = len(draws) * len(theta)
    tries = cover.candidates(guide, _TRIES * count, generator)
    screens = tries.screen.reshape(_TRIES, count)
    picks = count * choose(screens, generator) + np.arange(count)
    picked = Candidates(*(column[picks] for column in tries))
    exact, totals = target.log_density(picked.theta), screens.sum(axis=0)
    errors = exact - picked.log_proposal - np.log(picked.screen)
    _, log_proposal, screen = cover.screened(guide, cover.transport.inverse(theta))
    error = log_density - log_proposal - np.log(screen)
    for draw, rows in zip(draws, np.arange(count).reshape(len(draws), -1), strict=True):
        gain = np.log(totals[rows] / (totals[rows] - picked.screen[rows] + screen)) + errors[rows] - error
        accepted = chains.accepted[:, draw] = np.log(generator.random(len(rows))) < gain
        theta = chains.theta[:, draw] = np.where(accepted[:, None], picked.theta[rows], theta)
        log_density = chains.log_density[:, draw] = np.where(accepted, exact[rows], log_density)
        screen = np.where(accepted, picked.screen[rows], screen)
        error = np.where(accepted, errors[rows], error)


def leap(cover: Cover, target: Target, theta: Array, draws: int, generator: np.random.Generator) -> Chains:
    """Advance the chains at theta (n, d)."""
    chains, guide = Chains.empty(len(theta), draws, theta.shape[1]), cover.guide(target)
    log_density = target.log_density(theta)
    for first in range(0, draws, _CYCLE):
        end = min(first + _CYCLE, draws)
        columns = trajectory(cover, target, guide, theta, log_density, generator)
        for whole, column in zip(chains, columns, strict=True):
            whole[:, first] = column
        _leaps(cover, target, guide, chains, range(first + 1, end), generator)
        theta, log_density = chains.theta[:, end - 1], chains.log_density[:, end - 1]
    return chains
