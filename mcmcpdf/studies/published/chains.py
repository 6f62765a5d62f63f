"""Chains for a profile: HMC in coordinates that make its covariance the unit matrix.

A profile is too near normal to repay the curved maps and surrogates of a fit's warm-up.
"""

import math
from collections.abc import Iterator

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.sampler import SamplerSettings
from mcmcpdf.fitting.streams import Stream, generator
from mcmcpdf.inference.mcmc.hmc import Hmc
from mcmcpdf.inference.target import Target
from mcmcpdf.inference.transport.transport import Transport

_WARM_UP = (2, 2, 4, 4, 8, 8, 16, 16, 4)  # transitions in each round
_WARM_UP_CHAINS = 64  # at least
_DURATION = 1.8  # of a trajectory; after π/2 a normal's draws are independent
_FIRST_STEPS, _MOST_STEPS = 8, 100
_ACCEPTANCE = (0.7, 0.9)  # the range in which the number of steps stays as it is


def _advance(
    target: Target,
    centre: Array,
    covariance: Array,
    steps: int,
    z: Array,
    draws: int,
    stream: np.random.Generator,
) -> tuple[Array, float]:
    """The draws (chain, draw, d) that follow z, and the share of accepted trajectories."""
    transport = Transport.affine(centre, np.linalg.cholesky(covariance))
    with np.errstate(all="ignore"):
        chains = Hmc(transport, _DURATION / steps, steps, refinements=1).advance(target, z, draws, stream)
    return chains.theta, float(chains.accepted.mean())


def growing_chains(
    target: Target, centre: Array, covariance: Array, settings: SamplerSettings, seed: int, draws: int
) -> Iterator[Array]:
    """Warm up, and yield the draws (chain, draw, d): first `draws` of them, then twice as many each time."""
    stream, steps = generator(seed, Stream.CHAINS), _FIRST_STEPS
    last = stream.multivariate_normal(centre, covariance / 4, max(settings.chains, _WARM_UP_CHAINS))
    for length in _WARM_UP:
        z, acceptance = _advance(target, centre, covariance, steps, last, length, stream)
        # The earlier estimate counts as some draws, which keeps the new one positive definite.
        pooled, earlier = z.reshape(-1, len(centre)), 4 * len(centre)
        centre = pooled.mean(axis=0)
        covariance = (len(pooled) * np.cov(pooled.T) + earlier * covariance) / (len(pooled) + earlier)
        change = 1.5 if acceptance < _ACCEPTANCE[0] else 0.75 if acceptance > _ACCEPTANCE[1] else 1
        steps, last = min(math.ceil(change * steps), _MOST_STEPS), z[:, -1]
    z, last = np.empty((settings.chains, 0, len(centre))), last[: settings.chains]
    while True:
        more = _advance(
            target, centre, covariance, steps, last, (z.shape[1] or draws) * settings.thin, stream
        )[0]
        z, last = np.hstack([z, more[:, settings.thin - 1 :: settings.thin]]), more[:, -1]
        yield z
