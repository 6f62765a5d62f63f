"""Random-walk Metropolis for a block of chains (Metropolis et al., J. Chem. Phys. 21 (1953) 1087)."""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.mcmc.chart import Chains, Chart
from mcmcpdf.inference.target import Target


def walk(chart: Chart, target: Target, theta: Array, draws: int, generator: np.random.Generator) -> Chains:
    """Advance the chains at theta (n, d). The chart's map must be affine."""
    assert chart.walk is not None
    chains = Chains.empty(len(theta), draws, theta.shape[1])
    z, log_density = chart.transport.inverse(theta), target.log_density(theta)
    for draw in range(draws):
        moved = z + chart.step * (chart.walk @ generator.standard_normal(z.shape))
        proposed = chart.transport.forward(moved)[0]
        proposed_density = target.log_density(proposed)
        accepted = np.log(generator.random(len(theta))) < proposed_density - log_density
        z, theta = np.where(accepted, moved, z), np.where(accepted[:, None], proposed, theta)
        log_density = np.where(accepted, proposed_density, log_density)
        chains.theta[:, draw], chains.log_density[:, draw], chains.accepted[:, draw] = (
            theta,
            log_density,
            accepted,
        )
    return chains
