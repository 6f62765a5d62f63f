"""One Markov transition for a block of chains: Hamiltonian Monte Carlo, or random-walk Metropolis.

Duane, Kennedy, Pendleton and Roweth, Phys. Lett. B 195 (1987) 216; Neal, arXiv:1206.1901.
"""

from typing import NamedTuple, Protocol

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport import Transport
from mcmcpdf.records import record

DIVERGENCE = 1000.0  # an energy error beyond this counts as a divergent trajectory

OPT = dict(jitter=0.15, short=0.1, shortest=0.15)


class Approximation(Protocol):
    """A record from which a cheap stand-in for a target is made."""

    @property
    def cost(self) -> float: ...

    def bind(self, target: Target) -> Target: ...


@record
class Chart:
    """How chains move about one mode."""

    transport: Transport
    force: Approximation | None  # None: the target's own gradient
    step: float
    steps: int  # 0: a random walk
    log_mass: float = 0.0  # roughly, of the mode

    def guide(self, target: Target) -> Target:
        return target if self.force is None else self.force.bind(target)


class State(NamedTuple):
    """Batches are the last axis."""

    z: Array
    theta: Array
    log_density: Array
    log_jacobian: Array
    kick: Array  # the force, less that of a standard normal


class Step(NamedTuple):
    state: State
    accepted: Array
    divergent: Array
    proposal: State
    log_ratio: Array


def _kick(chart: Chart, guide: Target, z: Array) -> Array:
    return chart.transport.gradient(guide, z) + z if chart.steps else np.zeros_like(z)


def initial_state(chart: Chart, guide: Target, theta: Array, log_density: Array) -> State:
    z = chart.transport.inverse(theta)
    return State(z, theta.T, log_density, chart.transport.forward(z)[1], _kick(chart, guide, z))


def integrate(
    chart: Chart, guide: Target, z: Array, momentum: Array, kick: Array, step: Array
) -> tuple[Array, Array, Array]:
    """Leapfrog with the standard normal part solved exactly (Shahbaba, Lan, Johnson and Neal, arXiv:1106.5941).

    It is reversible and keeps volume with any force that depends on position alone.
    """
    cosine, sine = np.cos(step), np.sin(step)
    for index in range(chart.steps):
        momentum = momentum + kick * (step if index else step / 2)
        z, momentum = z * cosine + momentum * sine, momentum * cosine - z * sine
        kick = _kick(chart, guide, z)
    return z, momentum + kick * (step / 2), kick


def _jittered_steps(step: float, count: int, generator: np.random.Generator) -> Array:
    """Steps near `step`, and a few far shorter ones, which get chains out of stiff regions."""
    choice, size = generator.random((2, count))
    return step * np.where(choice < OPT["short"], OPT["shortest"] ** size, 1 + OPT["jitter"] * (2 * size - 1))


def transition(
    chart: Chart, target: Target, guide: Target, state: State, generator: np.random.Generator
) -> Step:
    """`guide` steers the proposal, and the Metropolis test on `target` makes the chain exact."""
    count = state.z.shape[1]
    noise = generator.standard_normal(state.z.shape)
    if chart.steps:
        z, momentum, kick = integrate(
            chart, guide, state.z, noise, state.kick, _jittered_steps(chart.step, count, generator)
        )
        cooling = (noise**2 - momentum**2).sum(axis=0) / 2
    else:
        z, kick, cooling = state.z + chart.step * noise, state.kick, 0.0
    theta, log_jacobian = chart.transport.forward(z)
    proposal = State(z, theta.T, target.log_density(theta), log_jacobian, kick)
    log_ratio = proposal.log_density + log_jacobian - state.log_density - state.log_jacobian + cooling
    accepted = np.log(generator.random(count)) < log_ratio
    moved = State(*(np.where(accepted, new, old) for new, old in zip(proposal, state, strict=True)))
    return Step(moved, accepted, ~(log_ratio > -DIVERGENCE) & bool(chart.steps), proposal, log_ratio)
