"""Our samplers and their peers on one posterior. Peers start from our draws, so they need no burn-in."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mcmcpdf.analysis import thermalisation_cut
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.chains import sample_segment, tune
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.posterior import Posterior

from .measure import Clock, Measurement, measure

_WALKERS = 64
_NUTS_WARM_UP = 500
_NUTS_CHAINS = (1, 16)


def ours(posterior: Posterior, fit: Fit, method: str, seconds: float) -> tuple[Measurement, Array]:
    """One block from dispersed starts, as `run` samples it. The draws before the cut cost time too."""
    settings = posterior.card.sampler.model_copy(
        update={"method": method, "thin": 1 if method == "hmc" else 10}
    )
    posterior = Posterior(
        posterior.card.model_copy(update={"sampler": settings}), posterior.data, posterior.state
    )
    warm_up, sampling, segments, last = Clock(), Clock(), [], None
    with warm_up.running():
        sampler = tune(posterior, fit)
    while sampling.seconds < seconds:
        with sampling.running():
            segments.append(sample_segment(posterior, sampler, 0, len(segments), last))
        last = segments[-1].theta[:, -1]
    theta, log_density = (
        np.hstack([getattr(part, name) for part in segments]) for name in ("theta", "log_density")
    )
    cut = min(thermalisation_cut(log_density).cut, theta.shape[1] // 2)
    return measure(method, theta[:, cut:], sampling, warm_up), last


def emcee_ensemble(posterior: Posterior, starts: Array, seconds: float) -> Measurement:
    import emcee

    walkers = max(_WALKERS, 4 * starts.shape[1])
    sampler = emcee.EnsembleSampler(
        walkers, starts.shape[1], posterior.log_density, moves=emcee.moves.DEMove(), vectorize=True
    )
    state = emcee.State(starts[:walkers], random_state=np.random.RandomState(1).get_state())
    sampling, history = Clock(), []
    while sampling.seconds < seconds:
        with sampling.running():
            steps = sampler.sample(state, iterations=200, store=False, skip_initial_state_check=True)
            history += [(state := step).coords.copy() for step in steps]
    return measure("emcee", np.stack(history, axis=1), sampling, Clock())


def _nuts_chains(kernel: Any, starts: Array, seconds: float) -> tuple[Array, Clock]:
    import jax

    def mapped(function: Callable[..., Any]) -> Callable[..., Any]:
        """One chain runs faster without `vmap`."""
        if len(starts) > 1:
            return jax.vmap(function)
        return lambda *trees: jax.tree.map(lambda a: a[None], function(*jax.tree.map(lambda a: a[0], trees)))

    def step(states: Any, key: Any) -> tuple[Any, Any]:
        states = mapped(kernel.step)(jax.random.split(key, len(starts)), states)[0]
        return states, states.position

    states, keys = (
        mapped(kernel.init)(starts),
        jax.random.split(jax.random.key(2), (10_000, 5 + 40 // len(starts))),
    )
    advance = jax.jit(lambda states, keys: jax.lax.scan(step, states, keys)).lower(states, keys[0]).compile()
    sampling, history = Clock(), []
    while sampling.seconds < seconds:
        chunk = keys[len(history)]
        with sampling.running():
            states, positions = jax.block_until_ready(advance(states, chunk))
        history.append(np.asarray(positions))
    return np.concatenate(history).transpose(1, 0, 2), sampling


def blackjax_nuts(posterior: Posterior, fit: Fit, starts: Array, seconds: float) -> Measurement:
    """Window adaptation of a dense mass matrix, then the faster of one chain and a vectorised batch.

    Its coordinates are whitened by the starts' covariance, which helps its warm-up. Compilation is left out.
    """
    import blackjax
    import jax

    from .jax_model import jax_density

    density, frame = jax_density(posterior, starts[:32]), np.linalg.cholesky(np.cov(starts.T))
    whitened = np.linalg.solve(frame, (starts - fit.values).T).T

    def log_density(z: Any) -> Any:
        return density(fit.values + frame @ z)

    def adapt(key: Any, start: Any) -> Any:
        window = blackjax.window_adaptation(blackjax.nuts, log_density, is_mass_matrix_diagonal=False)
        parameters = window.run(key, start, _NUTS_WARM_UP)[0].parameters
        return {name: parameters[name] for name in ("step_size", "inverse_mass_matrix")}

    key, warm_up = jax.random.key(1), Clock()
    compiled = jax.jit(adapt).lower(key, whitened[0]).compile()
    with warm_up.running():
        kernel = blackjax.nuts(log_density, **jax.block_until_ready(compiled(key, whitened[0])))
    results = []
    for chains in _NUTS_CHAINS:
        z, sampling = _nuts_chains(kernel, whitened[:chains], seconds)
        results.append(measure("NUTS", fit.values + z @ frame.T, sampling, warm_up))
    return max(results, key=lambda result: result.rates[0])
