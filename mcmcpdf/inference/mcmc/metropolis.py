"""Random-walk Metropolis for a block of chains (Metropolis et al., J. Chem. Phys. 21 (1953) 1087)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.chains import Chains
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport.transport import Transport, disperse
from mcmcpdf.records import record


@record
class RandomWalk:
    """Proposes theta + step × frame @ noise. The `transport` only says where its mode lies."""

    transport: Transport
    step: float
    frame: Array

    def with_step(self, step: float) -> Self:
        """With this step."""
        return replace(self, step=step)

    def disperse(self, target: Target, z: Array) -> Array:
        """Starting points for these z (d, n)."""
        return disperse(target.log_density, self.transport, z)

    def advance(
        self,
        target: Target,
        theta: Array,
        draws: int,
        generator: np.random.Generator,
        log_weight: Callable[[Array], Array] | None = None,
    ) -> Chains:
        """Sample the target, times exp(log_weight) if that is given."""
        chains = Chains.empty(len(theta), draws, theta.shape[1])
        log_density = target.log_density(theta)
        for draw in range(draws):
            proposed = theta + self.step * generator.standard_normal(theta.shape) @ self.frame.T
            proposed_density = target.log_density(proposed)
            gain = proposed_density - log_density
            if log_weight:
                gain += log_weight(proposed) - log_weight(theta)
            accepted = chains.accepted[:, draw] = np.log(generator.random(len(theta))) < gain
            theta = chains.theta[:, draw] = np.where(accepted[:, None], proposed, theta)
            log_density = chains.log_density[:, draw] = np.where(accepted, proposed_density, log_density)
        return chains
