"""Hamiltonian Monte Carlo for a block of chains (Duane et al., Phys. Lett. B 195 (1987) 216).

A guide steers the trajectories, and the Metropolis test on the target keeps the chains exact.

A trajectory that fails to conserve the guide's energy is run again with a finer step. It counts only if
every coarser step also fails on the way back from its end, which keeps detailed balance (as in Bou-Rabee,
Carpenter, Kleppe and Liu, arXiv:2506.18746). So chains cross stiff tails, and the bulk keeps a long step.
The block advances one leg at a time, and each chain goes at its own pace: none waits for another's retries.
"""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.chart import Chains, Chart
from mcmcpdf.inference.target import Target

_FINER = 4  # each refinement divides the step by this
ENERGY_RANGE = 8.0  # of the guide's energy along a trajectory that has not failed
_STEP_JITTER = 0.15

# A point is four stacked vectors, followed by two numbers.
_Z, _MOMENTUM, _KICK, _THETA = range(4)
_LOG_JACOBIAN, _ENERGY = -2, -1


def kick_at(chart: Chart, guide: Target, z: Array) -> Array:
    """The force, less that of a standard normal."""
    return chart.transport.gradient(guide, z) + z


def integrate(
    chart: Chart, guide: Target, z: Array, momentum: Array, kick: Array, step: Array
) -> tuple[Array, Array, Array]:
    """One leg of leapfrog, with the standard normal's part solved exactly (Shahbaba et al., arXiv:1106.5941).

    It is reversible and keeps volume with any force that depends on position alone.
    """
    cosine, sine = np.cos(step), np.sin(step)
    for index in range(chart.steps):
        momentum = momentum + kick * (step if index else step / 2)
        z, momentum = z * cosine + momentum * sine, momentum * cosine - z * sine
        kick = kick_at(chart, guide, z)
    return z, momentum + kick * (step / 2), kick


def _vectors(points: Array) -> Array:
    return points[:_LOG_JACOBIAN].reshape(4, -1, points.shape[1])


def _kinetic(points: Array) -> Array:
    momentum = _vectors(points)[_MOMENTUM]
    return np.einsum("in,in->n", momentum, momentum) / 2


class _Block:
    """The chains that still owe draws. Every array has them on its last axis."""

    def __init__(
        self, chart: Chart, target: Target, guide: Target, theta: Array, generator: np.random.Generator
    ) -> None:
        self.chart, self.target, self.guide, self.generator = chart, target, guide, generator
        z = chart.transport.inverse(theta)
        self.log_density = target.log_density(theta)
        # The state, the start of the running attempt, where that attempt is now, and the proposal.
        self.state, self.start, self.now, self.proposal = np.tile(
            self._point(z, 0 * z, kick_at(chart, guide, z)), (4, 1, 1)
        )
        _vectors(self.state)[_THETA] = theta.T
        self.chain = np.arange(len(theta))
        # `goal` is zero on the way out. On the way back it is the level at which the proposal was found.
        self.draws, self.level, self.goal, self.legs, self.legs_left = np.zeros((5, len(theta)), dtype=int)
        self.step, self.lowest, self.highest = np.zeros((3, len(theta)))
        everyone = np.ones(len(theta), dtype=bool)
        self.refresh(everyone)
        self.attempt(everyone)

    def _point(self, z: Array, momentum: Array, kick: Array) -> Array:
        theta, log_jacobian = self.chart.transport.forward(z)
        energy = np.einsum("in,in->n", momentum, momentum) / 2 - log_jacobian - self.guide.log_density(theta)
        return np.concatenate([z, momentum, kick, theta.T, [log_jacobian, energy]])

    def refresh(self, rows: Array) -> None:
        """Begin a transition: new momenta, step and length."""
        before, momentum = _kinetic(self.state), _vectors(self.state)[_MOMENTUM]
        count = np.count_nonzero(rows)
        momentum[:, rows] = self.generator.standard_normal((len(momentum), count))
        self.state[_ENERGY] += _kinetic(self.state) - before
        jitter, length = self.generator.random((2, count))
        self.step[rows] = self.chart.step * (1 + _STEP_JITTER * (2 * jitter - 1))
        self.legs[rows] = 1 + length * self.chart.legs
        self.level[rows] = self.goal[rows] = 0
        np.copyto(self.start, self.state, where=rows)

    def attempt(self, rows: Array) -> None:
        """Begin an attempt from `start`, at `level`."""
        np.copyto(self.now, self.start, where=rows)
        self.lowest[rows] = self.highest[rows] = self.start[_ENERGY, rows]
        np.copyto(self.legs_left, self.legs * _FINER**self.level, where=rows)

    def run_leg(self) -> tuple[Array, Array]:
        """Whose attempts have now failed, and whose have arrived."""
        z, momentum, kick, _ = _vectors(self.now)
        self.now = self._point(
            *integrate(self.chart, self.guide, z, momentum, kick, self.step / _FINER**self.level)
        )
        self.lowest, self.highest = (
            np.minimum(self.lowest, self.now[_ENERGY]),
            np.maximum(self.highest, self.now[_ENERGY]),
        )
        self.legs_left -= 1
        failed = ~(self.highest - self.lowest < ENERGY_RANGE)
        return failed, (self.legs_left == 0) & ~failed

    def turn_back(self, rows: Array) -> None:
        """Try the coarser steps backwards from the proposal."""
        self.start[:, rows] = self.proposal[:, rows]
        _vectors(self.start)[_MOMENTUM][:, rows] *= -1
        self.goal[rows], self.level[rows] = self.level[rows], 0

    def metropolis_test(self, rows: Array) -> Array:
        """Move these rows to their proposals with the exact probability. Returns who moved."""
        log_density = np.full(len(rows), -np.inf)
        if rows.any():
            log_density[rows] = self.target.log_density(_vectors(self.proposal)[_THETA][:, rows].T)
        gain = log_density + self.proposal[_LOG_JACOBIAN] - _kinetic(self.proposal)
        gain -= self.log_density + self.state[_LOG_JACOBIAN] - _kinetic(self.state)
        accepted = np.log(self.generator.random(len(rows))) < gain
        np.copyto(self.state, self.proposal, where=accepted)
        np.copyto(self.log_density, log_density, where=accepted)
        return accepted

    def keep(self, rows: Array) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                setattr(self, name, value.compress(rows, axis=-1))


def hmc(
    chart: Chart,
    target: Target,
    guide: Target,
    theta: Array,
    draws: int,
    generator: np.random.Generator,
) -> Chains:
    """Advance the chains at theta (n, d). A trajectory that fails at the finest step is divergent."""
    chains = Chains.empty(len(theta), draws, theta.shape[1])
    block = _Block(chart, target, guide, theta, generator)
    while len(block.chain):
        failed, arrived = block.run_leg()
        if not (failed.any() or arrived.any()):
            continue
        outward = block.goal == 0
        found = arrived & outward
        np.copyto(block.proposal, block.now, where=found)
        turning = found & (block.level > 0)
        retrying = failed & (block.level < np.where(outward, chart.refinements, block.goal - 1))
        exhausted = failed & ~retrying
        finished = exhausted | (arrived & ~turning)
        if finished.any():
            accepted = block.metropolis_test((found & ~turning) | (exhausted & ~outward))
            place = block.chain[finished], block.draws[finished]
            latest = _vectors(block.state)[_THETA].T, block.log_density, accepted, exhausted & outward
            for whole, column in zip(chains, latest, strict=True):
                whole[place] = column[finished]
            block.draws += finished
            block.refresh(finished)
        if turning.any():
            block.turn_back(turning)
        block.level += retrying
        block.attempt(failed | arrived)
        if (block.draws == draws).any():
            block.keep(block.draws < draws)
    return chains
