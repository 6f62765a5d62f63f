"""The samplers applied to a posterior: its tuning, and its chains in blocks and segments."""

from functools import lru_cache, partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.streams import Stream, generator, seed_sequence
from mcmcpdf.inference.mcmc.chains import Tuning, run_chains, start_chains
from mcmcpdf.inference.target import Problem
from mcmcpdf.inference.warm_up.rounds import Mode, warm_up
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.surrogate.fit import fit_force
from mcmcpdf.records import record

SEGMENT_DRAWS = 50


@record
class Sampler:
    """Everything that warm-up froze."""

    centre: Array
    tuning: Tuning


@record
class Draws:
    """Each field is (chain, draw, ...)."""

    theta: Array
    log_density: Array
    chi2: Array
    accepted: Array
    divergent: Array


def tune(posterior: Posterior, fit: Fit, map: Map = map, charts_only: bool = False) -> Sampler:
    target = posterior.changed(centre=fit.values)
    seed = seed_sequence(posterior.card.seed, Stream.WARM_UP)
    problem = Problem(
        target, posterior.lower, posterior.upper, partial(fit_force, target), bool(fit.runaway.any())
    )
    modes = [Mode(minimum.values, minimum.covariance) for minimum in fit.modes]
    modes = modes[:1] if problem.improper else modes
    return Sampler(fit.values, warm_up(problem, modes, posterior.card.sampler.method, seed, map, charts_only))


@lru_cache(maxsize=1)
def _centred(posterior: Posterior, sampler: Sampler) -> Posterior:
    return posterior.changed(centre=sampler.centre)


def sample_segment(
    posterior: Posterior, sampler: Sampler, block: int, segment: int, last: Array | None
) -> Draws:
    """SEGMENT_DRAWS draws of one block, from the previous segment's last ones or from dispersed starts."""
    target, settings = _centred(posterior, sampler), posterior.card.sampler
    stream = generator(posterior.card.seed, Stream.CHAINS, block, segment)
    if last is None:
        last = start_chains(target, sampler.tuning, settings.block_size, stream)
    chains = run_chains(
        target, sampler.tuning, np.ascontiguousarray(last), SEGMENT_DRAWS, stream, settings.thin
    )
    penalty = posterior.penalty(chains.theta.reshape(-1, last.shape[1]), with_gradient=False)[0].reshape(
        chains.log_density.shape
    )
    return Draws(
        chains.theta, chains.log_density, -2 * chains.log_density - penalty, chains.accepted, chains.divergent
    )
