"""Our sampler and its peers on one posterior. Peers start from our draws, so they need no burn-in."""

import resource
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.analysis import thermalisation_cut
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.chains import sample_segment
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import unpack
from mcmcpdf.store.files import read_arrays

from .measure import Clock, our_rates, peer_rates

_WALKERS = 64
_KEPT_STEPS = 400  # of emcee's, which are thinned to about this many
_NUTS_CHAINS = (1, 16)
_NUTS_ACCEPTANCE, _NUTS_TUNING_STEPS = 0.8, 40


def checked_run(card: Path, folder: Path) -> tuple[float, bool]:
    """The CPU seconds of `mcmcpdf run` on one core, and whether its checks passed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "mcmcpdf", "run", str(card), "-o", str(folder)]
    job = subprocess.run(command, capture_output=True, text=True, check=False)
    if job.returncode not in (0, 3):
        raise RuntimeError(job.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, job.returncode == 0


def ours(posterior: Posterior, folder: Path, seconds: float) -> Array:
    """One block with the run's tuning, from dispersed starts. The draws before the cut cost time too."""
    warmed = unpack(read_arrays(next(folder.glob("checkpoints/*/warm-up.npz"))))
    sampling, segments, last = Clock(), [], None
    while sampling.seconds < seconds:
        with sampling.running():
            segments.append(sample_segment(posterior, warmed, 0, len(segments), last))
        last = segments[-1].theta[:, -1]
    theta, log_density = (
        np.hstack([vars(part)[name] for part in segments]) for name in ("theta", "log_density")
    )
    cut = min(thermalisation_cut(log_density).cut, theta.shape[1] // 2)
    return our_rates(theta[:, cut:], sampling.seconds)


def emcee_ensemble(posterior: Posterior, draws: Array, seconds: float) -> Array:
    """Differential-evolution moves, vectorised."""
    import emcee

    walkers = max(_WALKERS, 4 * draws.shape[1])
    sampler = emcee.EnsembleSampler(
        walkers, draws.shape[1], posterior.log_density, moves=emcee.moves.DEMove(), vectorize=True
    )
    state = emcee.State(draws[:walkers], random_state=np.random.RandomState(1).get_state())
    sampling, history = Clock(), []
    while sampling.seconds < seconds:
        with sampling.running():
            steps = sampler.sample(state, iterations=10, store=False, skip_initial_state_check=True)
            history += [(state := step).coords.copy() for step in steps]
    thinned = history[:: max(1, len(history) // _KEPT_STEPS)]
    return peer_rates(np.stack(thinned, axis=1), sampling.seconds, draws)


def blackjax_nuts(posterior: Posterior, draws: Array, seconds: float) -> Array:
    """NUTS with a native JAX gradient: the faster of one chain and a vectorised batch.

    It gets logarithms of the parameters with log-normal priors, and the posterior's own covariance as its
    metric. Neither compilation nor the tuning of its step is counted.
    """
    import blackjax
    import jax
    import jax.numpy as jnp
    from blackjax.adaptation.step_size import dual_averaging_adaptation

    from .jax_model import jax_density

    is_log = np.isin(np.arange(draws.shape[1]), posterior.prior.shaped[posterior.prior.logarithmic])
    x = np.log(draws, out=draws.copy(), where=is_log)
    density, mean, frame = jax_density(posterior, draws[:8]), x.mean(axis=0), np.linalg.cholesky(np.cov(x.T))

    def parameters(z: Any) -> Any:
        x = mean + z @ frame.T
        return jnp.where(is_log, jnp.exp(x * is_log), x)

    def log_density(z: Any) -> Any:
        return density(parameters(z)) + is_log @ (frame @ z)

    def transition(key: Any, z: Any, step: Any) -> tuple[Any, Any]:
        kernel = blackjax.nuts(log_density, step, jnp.ones(len(mean)))
        state, info = kernel.step(key, kernel.init(z))
        return state.position, info.acceptance_rate

    starts, keys = (
        np.linalg.solve(frame, (x[:16] - mean).T).T,
        iter(jax.random.split(jax.random.key(1), 50_000)),
    )
    one_chain = jax.jit(transition)
    begin, update, end = dual_averaging_adaptation(_NUTS_ACCEPTANCE)
    z, tuning = starts[0], begin(0.03)
    for _ in range(_NUTS_TUNING_STEPS):
        z, acceptance = one_chain(next(keys), z, np.float64(np.exp(tuning.log_step_size)))
        tuning = update(tuning, acceptance)
    step, rates = np.float64(end(tuning)), []
    for chains in _NUTS_CHAINS:
        advance, z = (
            (one_chain, starts[0]) if chains == 1 else (jax.jit(jax.vmap(transition, (0, 0, None))), starts)
        )
        sampling, history = Clock(), []
        while sampling.seconds < seconds or len(history) < 9:
            key = next(keys) if chains == 1 else jax.random.split(next(keys), chains)
            with (sampling if history else Clock()).running():  # The first call compiles.
                z = jax.block_until_ready(advance(key, z, step)[0])
            history.append(np.atleast_2d(z))
        rates.append(
            peer_rates(np.asarray(parameters(np.stack(history[1:], axis=1))), sampling.seconds, draws)
        )
    return np.max(rates, axis=0)
