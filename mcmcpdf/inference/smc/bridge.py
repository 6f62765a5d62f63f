"""The densities between a reference and the target, and the moves that leave each unchanged."""

from dataclasses import dataclass, replace

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.hmc import Hmc
from mcmcpdf.inference.mcmc.modes import LocalSampler
from mcmcpdf.inference.smc.reference import Distribution, Reference
from mcmcpdf.inference.target import Target, surrogate_of
from mcmcpdf.inference.transport.transport import MappedStudent, Transport

_TRAJECTORIES = 2


@dataclass(frozen=True)
class Bridge:
    """reference^(1 - β) target^β, for 0 < β < 1."""

    reference: Distribution
    target: Target
    beta: float

    def log_density(self, theta: Array) -> Array:
        return self.beta * self.target.log_density(theta) + (1 - self.beta) * self.reference.log_density(
            theta
        )

    def gradient(self, theta: Array) -> Array:
        """The target's own. `_TemperedTransport` makes the bridge's from it."""
        return self.target.gradient(theta)


@dataclass(frozen=True, eq=False)
class _TemperedTransport(Transport):
    """The reference's force is known in z, so the two forces are mixed there."""

    beta: float = 1.0

    def gradient(self, target: Target, z: Array) -> Array:
        return self.beta * super().gradient(target, z) + (1 - self.beta) * MappedStudent(self).in_z.gradient(
            z
        )


@dataclass(frozen=True, eq=False)
class _TemperedSurrogate:
    """The bridge from a mode's own Student to its own surrogate."""

    mode: Hmc

    def bind(self, bridge: Bridge) -> Bridge:
        return Bridge(
            MappedStudent(self.mode.transport), surrogate_of(bridge.target, self.mode.surrogate), bridge.beta
        )


def _tempered(mode: LocalSampler, beta: float) -> Hmc:
    """Failed trajectories are not refined: resampling removes the particles stuck in stiff tails."""
    assert isinstance(mode, Hmc)
    transport = _TemperedTransport(mode.transport.layers, beta)
    plain = replace(mode, macro_steps=1, refinements=0, frees_trapped=False)
    return replace(plain, transport=transport, surrogate=_TemperedSurrogate(mode))


def log_ratios(reference: Distribution, target: Target, theta: Array) -> Array:
    """ln(target / reference); -inf where the target vanishes."""
    ratios = target.log_density(theta) - reference.log_density(theta)
    return np.where(np.isfinite(ratios), ratios, -np.inf)


def move(
    reference: Reference, target: Target, beta: float, theta: Array, generator: np.random.Generator
) -> tuple[Array, Array]:
    """The particles and their log ratios after a few trajectories and one proposal from the reference."""
    sampler = replace(
        reference.sampler, modes=tuple(_tempered(mode, beta) for mode in reference.sampler.modes)
    )
    theta = sampler.advance(Bridge(reference, target, beta), theta, _TRAJECTORIES, generator).theta[:, -1]
    proposed = reference.draw(len(theta), generator)
    before, after = (log_ratios(reference, target, points) for points in (theta, proposed))
    accepted = np.log(generator.random(len(theta))) < beta * (after - before)
    return np.where(accepted[:, None], proposed, theta), np.where(accepted, after, before)
