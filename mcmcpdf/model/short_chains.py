"""Short chains for one of many similar posteriors. Any tuning leaves them exact; a poor one, slow."""

from dataclasses import replace

import numpy as np

from mcmcpdf.analysis import quick_check
from mcmcpdf.arrays import Array
from mcmcpdf.inference.adaptation import explore, with_step
from mcmcpdf.inference.chains import Tuning, disperse, run_chains, start_chains
from mcmcpdf.inference.chart import Chart
from mcmcpdf.inference.hessian import eigenvectors
from mcmcpdf.inference.layers import Affine
from mcmcpdf.inference.straighten import fit_transport
from mcmcpdf.inference.transport import Transport
from mcmcpdf.model.fit import Fit
from mcmcpdf.model.force import fit_force
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.sampling import tune
from mcmcpdf.model.streams import Stream, generator, seed_sequence

CHAINS = 64
R_HAT_LIMIT = 1.05
ESS_LIMIT = 400

_CHEAP_DRAWS = (80, 160, 320)  # for each chain, in all; the first quarter is discarded
_TUNED_DRAWS = (200, 600, 1800)
_FORCE_POINTS = 60  # for each parameter
_LEARNING_DRAWS = 24


def _with_force(posterior: Posterior, chart: Chart, centre: Array, stream: np.random.Generator) -> Chart:
    """The chart with a stand-in for this posterior, fitted about the point `centre` (d, 1) of its z."""
    count = _FORCE_POINTS * max(len(centre), 10)
    z = centre + stream.standard_normal((len(centre), count)) * np.geomspace(0.5, 1.8, count)
    with np.errstate(all="ignore"):
        return replace(chart, force=fit_force(posterior, chart.transport.forward(z)[0]))


def borrowed_tuning(posterior: Posterior, fit: Fit, tuning: Tuning) -> Tuning:
    """The tuning for other data about the same truth. The ridge is the same, so only the force is new."""
    stream, charts = generator(posterior.card.seed, Stream.WARM_UP), list[Chart]()
    for chart in tuning.charts:
        with np.errstate(all="ignore"):
            centre = np.nan_to_num(chart.transport.inverse(fit.values[None])).clip(-3, 3) * (not charts)
        charts.append(chart if chart.force is None else _with_force(posterior, chart, centre, stream))
    return Tuning(tuple(charts))


def brief_tuning(posterior: Posterior, fit: Fit) -> Tuning:
    """One round of warm-up from the fit's normal distribution, for a posterior that is close to it."""
    stream, size = generator(posterior.card.seed, Stream.WARM_UP), len(fit.values)
    transport = Transport((Affine(fit.values[:, None], eigenvectors(fit.covariance).T),))
    chart = _with_force(posterior, with_step(Chart(transport, 0.5), 0.5), np.zeros((size, 1)), stream)
    theta = disperse(posterior, transport, stream.standard_normal((size, 2 * CHAINS)))
    seed = seed_sequence(posterior.card.seed, Stream.WARM_UP, 0)
    round_ = explore(posterior, chart, _LEARNING_DRAWS, (theta, seed))
    draws = round_.theta[:, _LEARNING_DRAWS // 4 :].reshape(-1, size)
    if len(np.unique(draws[:, 0])) > len(draws) / 3:
        chart = replace(chart, transport=fit_transport(draws, posterior.lower, posterior.upper))
    return Tuning((with_step(chart, round_.step),))


def _until_mixed(posterior: Posterior, tuning: Tuning, lengths: tuple[int, ...]) -> tuple[Array, bool]:
    stream = generator(posterior.card.seed, Stream.CHAINS, lengths[0])
    theta = start_chains(posterior, tuning, CHAINS, stream)[:, None]
    for length in lengths:
        last, thin = np.ascontiguousarray(theta[:, -1]), posterior.card.sampler.thin
        more = run_chains(posterior, tuning, last, length - theta.shape[1], stream, thin)
        theta = np.concatenate([theta, more.theta], axis=1)
        kept = theta[:, length // 4 :]
        verdict = quick_check(dict(zip(posterior.names, np.moveaxis(kept, 2, 0), strict=True)))
        if verdict.r_hat < R_HAT_LIMIT and verdict.ess > ESS_LIMIT:
            return kept, True
    return kept, False


def short_chains(posterior: Posterior, fit: Fit, cheap: Tuning | None) -> tuple[Array, bool]:
    """Draws (chain, draw, d), and whether they mixed. A `cheap` tuning that fails gives way to a full one."""
    if cheap is not None and (found := _until_mixed(posterior, cheap, _CHEAP_DRAWS))[1]:
        return found
    return _until_mixed(posterior, tune(posterior, fit).tuning, _TUNED_DRAWS)
