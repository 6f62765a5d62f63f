"""Short chains for one of many similar posteriors. Any tuning leaves them exact; a poor one, slow."""

import numpy as np

from mcmcpdf.analysis import diagnose
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.chains import sampling_problem, tune
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.streams import Stream, generator, seed_sequence
from mcmcpdf.inference.mcmc.chains import Sampler, run_chains
from mcmcpdf.inference.mcmc.hmc import Hmc
from mcmcpdf.inference.mcmc.modes import ModeSampler
from mcmcpdf.inference.warm_up.problem import Mode
from mcmcpdf.inference.warm_up.refit import laplace_map
from mcmcpdf.inference.warm_up.tuning import Tuning, warm_up_again
from mcmcpdf.model.posterior import Posterior

CHAINS = 64
R_HAT_LIMIT = 1.1
ESS_LIMIT = 400

_CHEAP_DRAWS = ((60, 120), (100, 200, 400))  # for each chain, in all; the first quarter is discarded
_TUNED_DRAWS = (200, 600)


def normal_tuning(posterior: Posterior, fit: Fit) -> Tuning:
    """The fit's normal distribution as the map, for a posterior that is close to it."""
    transport = laplace_map(sampling_problem(posterior), Mode(fit.values, fit.covariance))
    return Tuning(ModeSampler((Hmc(transport, 0.25).with_step(0.25),), np.zeros(1)))


def _mixed(samples: Array) -> bool:
    """By ranks, as the intervals are: one visit to a distant, light mode would upset the classic R̂."""
    found = diagnose(samples)
    return found.r_hat < R_HAT_LIMIT and min(found.ess_bulk, found.ess_tail) > ESS_LIMIT and not found.stuck


def _until_mixed(posterior: Posterior, sampler: Sampler, lengths: tuple[int, ...]) -> tuple[Array, bool]:
    stream = generator(posterior.card.seed, Stream.CHAINS, lengths[0])
    theta = sampler.start(posterior, CHAINS, stream)[:, None]
    for length in lengths:
        last, missing = np.ascontiguousarray(theta[:, -1]), length - theta.shape[1]
        more = run_chains(sampler, posterior, last, missing, stream, posterior.card.sampler.thin)
        theta = np.concatenate([theta, more.theta], axis=1)
        kept = theta[:, length // 4 :]
        if all(map(_mixed, np.moveaxis(kept, 2, 0))):
            return kept, True
    return kept, False


def short_chains(posterior: Posterior, fit: Fit, rough: Tuning | None) -> tuple[Array, bool]:
    """Draws (chain, draw, d), and whether they mixed.

    The `rough` tuning of a similar posterior gets a brief warm-up, and another if need be, before a full one.
    """
    if rough is not None:
        for attempt, lengths in enumerate(_CHEAP_DRAWS, 1):
            seed = seed_sequence(posterior.card.seed, Stream.WARM_UP, attempt)
            rough = warm_up_again(sampling_problem(posterior), rough, seed)
            draws, mixed = _until_mixed(posterior, rough.sampler, lengths)
            if mixed:
                return draws, True
    return _until_mixed(posterior, tune(posterior, fit).tuning.sampler, _TUNED_DRAWS)
