"""Short chains for one of many similar posteriors. Any tuning leaves them exact; a poor one, slow."""

from dataclasses import replace

import numpy as np

from mcmcpdf.analysis import diagnose
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.chains import tune
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.search import exact_objective
from mcmcpdf.fitting.streams import Stream, generator
from mcmcpdf.inference.mcmc.chains import Tuning, log_memberships, run_chains, start_chains
from mcmcpdf.inference.mcmc.chart import Chart
from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.inference.optimise.hessian import eigenvectors
from mcmcpdf.inference.transport.fit import fit_transport
from mcmcpdf.inference.transport.layers import Affine
from mcmcpdf.inference.transport.transport import Transport
from mcmcpdf.inference.warm_up.step_size import explore, with_step
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.surrogate.fit import fit_force

CHAINS = 64
R_HAT_LIMIT = 1.1
ESS_LIMIT = 400

_CHEAP_DRAWS = ((60, 120), (100, 200, 400))  # for each chain, in all; the first quarter is discarded
_TUNED_DRAWS = (200, 600)
_FORCE_POINTS = 60  # for each parameter
_PILOT_DRAWS = 20
_BETWEEN_JUMPS = 3  # draws; short chains must change mode more often than long ones
_DRAWS_TO_LEARN = 60  # for each parameter
_FURTHEST = 4.0  # standard deviations by which a chart is moved
_NEGLIGIBLE_WEIGHT = 5e-3  # of a mode, relative to the heaviest


def _with_force(posterior: Posterior, chart: Chart, stream: np.random.Generator) -> Chart:
    """The chart with a stand-in for this posterior."""
    size = chart.transport.size
    count = _FORCE_POINTS * max(size, 10)
    z = stream.standard_normal((size, count)) * np.geomspace(0.5, 1.8, count)
    with np.errstate(all="ignore"):
        return replace(chart, force=fit_force(posterior, chart.transport.forward(z)[0]))


def _moved(posterior: Posterior, chart: Chart, minimum: Array) -> Chart:
    """The chart moved along its own ridge to this minimum, with the mass found there."""
    z = np.nan_to_num(chart.transport.inverse(minimum[None]), posinf=0, neginf=0).clip(-_FURTHEST, _FURTHEST)
    theta, log_jacobian = chart.transport.forward(z)
    transport = Transport((Affine(z, np.eye(len(z))), *chart.transport.layers))
    return replace(
        chart, transport=transport, log_mass=float((posterior.log_density(theta) + log_jacobian)[0])
    )


def borrowed_tuning(posterior: Posterior, tuning: Tuning) -> Tuning | None:
    """The tuning of other data about the same truth. Its maps serve again, with a new centre and force."""
    origin = np.zeros((len(posterior.names), 1))
    starts = np.vstack([chart.transport.forward(origin)[0] for chart in tuning.charts])
    minima = minimise(exact_objective(posterior), starts, posterior.lower, posterior.upper, restarts=6).values
    with np.errstate(all="ignore"):
        charts = [_moved(posterior, *pair) for pair in zip(tuning.charts, minima, strict=True)]
    charts = [chart for chart in charts if np.isfinite(chart.log_mass)]
    least = max((chart.log_mass for chart in charts), default=0) + np.log(_NEGLIGIBLE_WEIGHT)
    stream = generator(posterior.card.seed, Stream.WARM_UP)
    kept = [
        chart if chart.force is None else _with_force(posterior, chart, stream)
        for chart in charts
        if chart.log_mass > least
    ]
    return Tuning(tuple(kept)) if kept else None


def _learnt(posterior: Posterior, chart: Chart, draws: Array, stream: np.random.Generator) -> Chart:
    """The chart with a map fitted to draws (n, d), if they moved enough, and a step that suits it."""
    if chart.walk is not None or len(np.unique(draws[:, 0])) < _DRAWS_TO_LEARN * draws.shape[1]:
        return chart
    chart = replace(chart, transport=fit_transport(draws, posterior.lower, posterior.upper))
    chart = chart if chart.force is None else _with_force(posterior, chart, stream)
    starts = draws[np.linspace(0, len(draws) - 1, CHAINS).astype(int)]
    seed = np.random.SeedSequence(stream.integers(2**63))
    return with_step(chart, explore(posterior, chart, 2, (starts, seed)).step)


def normal_tuning(posterior: Posterior, fit: Fit) -> Tuning:
    """The fit's normal distribution as the map, for a posterior that is close to it."""
    transport = Transport((Affine(fit.values[:, None], eigenvectors(fit.covariance).T),))
    stream = generator(posterior.card.seed, Stream.WARM_UP)
    return Tuning((_with_force(posterior, with_step(Chart(transport, 0.5), 0.5), stream),))


def _pilot(posterior: Posterior, rough: Tuning) -> Array:
    """Draws to learn from, with a step that forgives a poor map."""
    stream = generator(posterior.card.seed, Stream.CHAINS, 0)
    careful = Tuning(
        tuple(with_step(replace(chart, refinements=1), chart.step / 2) for chart in rough.charts)
    )
    starts = start_chains(posterior, careful, 2 * CHAINS, stream)
    chains = run_chains(posterior, careful, starts, _PILOT_DRAWS, stream)
    return chains.theta[chains.accepted[:, : _PILOT_DRAWS // 4].any(axis=1), _PILOT_DRAWS // 4 :]


def _relearnt(posterior: Posterior, tuning: Tuning, draws: Array) -> Tuning:
    """Each chart learnt again from the draws that belong to its mode."""
    stream, theta = generator(posterior.card.seed, Stream.WARM_UP, 1), draws.reshape(-1, draws.shape[2])
    with np.errstate(all="ignore"):
        modes = log_memberships(tuning.charts, theta).argmax(axis=0)
    return Tuning(
        tuple(
            _learnt(posterior, chart, theta[modes == mode], stream)
            for mode, chart in enumerate(tuning.charts)
        )
    )


def _mixed(samples: Array) -> bool:
    """By ranks, as the intervals are: one visit to a distant, light mode would upset the classic R̂."""
    found = diagnose(samples)
    return found.r_hat < R_HAT_LIMIT and min(found.ess_bulk, found.ess_tail) > ESS_LIMIT and not found.stuck


def _until_mixed(posterior: Posterior, tuning: Tuning, lengths: tuple[int, ...]) -> tuple[Array, bool]:
    stream = generator(posterior.card.seed, Stream.CHAINS, lengths[0])
    theta = start_chains(posterior, tuning, CHAINS, stream)[:, None]
    for length in lengths:
        while missing := length - theta.shape[1]:
            last, thin = np.ascontiguousarray(theta[:, -1]), posterior.card.sampler.thin
            draws = min(missing, _BETWEEN_JUMPS) if len(tuning.charts) > 1 else missing
            theta = np.concatenate(
                [theta, run_chains(posterior, tuning, last, draws, stream, thin).theta], axis=1
            )
        kept = theta[:, length // 4 :]
        if all(map(_mixed, np.moveaxis(kept, 2, 0))):
            return kept, True
    return kept, False


def short_chains(posterior: Posterior, fit: Fit, rough: Tuning | None) -> tuple[Array, bool]:
    """Draws (chain, draw, d), and whether they mixed.

    A `rough` tuning is learnt again from a pilot run, and once more if need be, before a full warm-up.
    """
    if rough is not None:
        draws = _pilot(posterior, rough)
        for lengths in _CHEAP_DRAWS:
            rough = _relearnt(posterior, rough, draws)
            draws, mixed = _until_mixed(posterior, rough, lengths)
            if mixed:
                return draws, True
    return _until_mixed(posterior, tune(posterior, fit).tuning, _TUNED_DRAWS)
