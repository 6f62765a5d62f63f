"""From stored chains or networks to their checks. The workers share the chains, and then the quantities."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mcmcpdf import analysis
from mcmcpdf.arrays import Array, Map, chunks
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.replicas import Replicas
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import record
from mcmcpdf.run.resources import analyses_at_once
from mcmcpdf.store.chains import ChainTable, parameter_column, stat_column
from mcmcpdf.store.result import Checks, StoredResult
from mcmcpdf.studies.checks.flaws import inexact_shortcuts, runaway
from mcmcpdf.studies.checks.lost_momentum import lost_momentum
from mcmcpdf.studies.checks.pdf_values import diagnose_pdf_value, pdf_value_names, pdf_values, thinning
from mcmcpdf.studies.checks.tails import far_tails, judge_tails

_SOME_DRAWS = 128
_DRAWS_PER_TASK = 4_000_000  # of all the columns that a worker holds at once


@record
class ChainStatistics:
    """All that is measured on the draws. `estimates` are of the parameters and of `chi2`."""

    estimates: dict[str, analysis.Estimate]
    extremes: Array  # (parameters, 2): the lowest and highest draws
    pdf_values: dict[str, analysis.Diagnostics]
    thermalisation: analysis.Thermalisation
    acceptance: float
    divergent: int

    def checks(self, target_ess: float | None, basis_error: float = math.nan, **options: Any) -> Checks:
        """With the verdict; the `options` are those of `analysis.judge`."""
        cut = self.thermalisation.cut
        verdict = analysis.judge(
            self.estimates,
            pdf_values=self.pdf_values,
            never=self.thermalisation.never,
            cut=cut,
            divergent=self.divergent,
            target_ess=target_ess or 0,
            **options,
        )
        return Checks(
            verdict, self.estimates, cut, self.acceptance, self.divergent, basis_error, self.pdf_values
        )


class _Survey(NamedTuple):
    """What the checks need of a block's draws besides its columns. Arrays end in the axes (chain, draw)."""

    log_density: Array
    accepted: Array
    diverging: Array
    modes: Array  # the nearest of the minima that carry weight
    pdf_values: Array  # (values, chain, thinned draw)


def chain_statistics(
    chains: ChainTable, posterior: Posterior, fit: Fit, target_ess: float | None, workers: int, map: Map
) -> ChainStatistics:
    """Cut the chains, and analyse each quantity. The outcome does not depend on the number of `workers`."""
    step = thinning(len(chains.chains), chains.draws, target_ess or 0)
    *stats, by_block = zip(*map(partial(_survey, posterior, fit, step), chains.blocks()), strict=True)
    log_density, accepted, diverging, modes = (np.concatenate(each) for each in stats)
    thermalisation = analysis.thermalisation_cut(log_density, modes)
    cut = thermalisation.cut

    columns = [*(parameter_column(name) for name in chains.names), stat_column("chi2")]
    at_once = analyses_at_once(len(chains.chains), chains.draws)
    size = min(math.ceil(len(columns) / min(workers, at_once)), max(1, _DRAWS_PER_TASK // log_density.size))
    groups = [columns[part] for part in chunks(len(columns), size)]
    found: list[tuple[analysis.Estimate, tuple[float, float]]] = []
    for wave in chunks(len(groups), at_once):
        found += itertools.chain.from_iterable(map(partial(_estimates, chains, cut), groups[wave]))

    names, first = pdf_value_names(posterior), math.ceil(cut / step)
    tasks = ([block[row, :, first:] for block in by_block] for row in range(len(names)))
    values = zip(names, map(diagnose_pdf_value, tasks), strict=True)
    return ChainStatistics(
        estimates={name: each for name, (each, _) in zip((*chains.names, "chi2"), found, strict=True)},
        extremes=np.array([extremes for _, extremes in found[:-1]]),
        pdf_values={name: each for name, each in values if each is not None},
        thermalisation=thermalisation,
        acceptance=float(accepted[:, cut:].mean()),
        divergent=int(diverging[:, cut:].sum()),
    )


def some_draws(chains: ChainTable, cut: int) -> Array:
    """Parameter vectors (n, d), spread over the first chains and over their length."""
    first = chains.first_chains(_SOME_DRAWS)
    rows = np.arange(_SOME_DRAWS) % len(first.chains)
    draws = np.linspace(chains.draws - 1, cut, _SOME_DRAWS).astype(int)
    found = np.empty((_SOME_DRAWS, len(chains.names)))
    for (in_rows, in_draws), theta in first.thetas():
        here = (in_rows.start <= rows) & (rows < in_rows.stop)
        here &= (in_draws.start <= draws) & (draws < in_draws.stop)
        found[here] = theta[rows[here] - in_rows.start, draws[here] - in_draws.start]
    return found


def posterior_flaws(
    chains: ChainTable,
    statistics: ChainStatistics,
    posterior: Posterior,
    fit: Fit,
    basis_error: float,
    map: Map,
) -> tuple[list[analysis.Flaw], list[str]]:
    """What is wrong with a posterior however well it was sampled, and notes on what its results assume."""
    theta = some_draws(chains, statistics.thermalisation.cut)
    flaws = [runaway(posterior, fit), lost_momentum(posterior, theta), inexact_shortcuts(basis_error)]
    tails = (
        [] if fit.runaway.any() else far_tails(posterior, fit, statistics.estimates, statistics.extremes, map)
    )
    in_tails, notes = judge_tails(tails)
    return [*filter(None, flaws), *in_tails], notes


def check_merged(
    chains: ChainTable, results: Sequence[StoredResult], best: StoredResult, workers: int, map: Map
) -> Checks:
    """The checks of several runs' chains, which were cut to the length of the shortest."""
    posterior = Posterior(best.card, best.data, best.state)
    statistics = chain_statistics(chains, posterior, best.required_fit, None, workers, map)
    basis_error = max(result.basis_error for result in results)
    flaws, notes = posterior_flaws(chains, statistics, posterior, best.required_fit, basis_error, map)
    shortest = [str(each.path.parent) for each in results if each.cut + each.draws == chains.draws]
    remedy = "extend every run with sampler.draws, and merge again"
    if len(shortest) < len(results):
        remedy = (
            f"a merge is as long as its shortest run, so leave out {analysis.listing(shortest)} "
            f"({chains.draws:,} draws) or extend with sampler.draws, and merge again"
        )
    return statistics.checks(None, basis_error, flaws=flaws, notes=notes, remedy=remedy)


def check_networks(posterior: Posterior, replicas: Replicas) -> Checks:
    """The checks of a run that has no chains."""
    good = replicas.theta[replicas.converged]
    flaw = lost_momentum(posterior, good) if len(good) else None
    verdict = analysis.judge_networks(replicas.converged, [flaw] if flaw else [])
    return Checks(verdict, {}, cut=0, acceptance=math.nan, divergent=0, basis_error=math.nan)


def _survey(posterior: Posterior, fit: Fit, step: int, block: ChainTable) -> _Survey:
    shape, minima = (len(block.chains), block.draws), fit.modes
    modes = np.zeros(shape, np.int8)
    values = np.empty((len(pdf_value_names(posterior)), shape[0], math.ceil(shape[1] / step)), np.float32)
    for (rows, draws), theta in block.thetas():
        if len(minima) > 1:
            centres, covariances = [each.values for each in minima], [each.covariance for each in minima]
            modes[rows, draws] = analysis.nearest_mode(theta, centres, covariances)
        kept = slice(math.ceil(draws.start / step), math.ceil(draws.stop / step))
        values[:, rows, kept] = pdf_values(posterior, theta[:, -draws.start % step :: step])
    log_density, accepted, diverging = block.read_columns(
        [stat_column(name) for name in ("lp", "accepted", "diverging")]
    )
    return _Survey(log_density, accepted, diverging, modes, values)


def _estimates(
    chains: ChainTable, cut: int, columns: Sequence[str]
) -> list[tuple[analysis.Estimate, tuple[float, float]]]:
    """Each column's estimates, and its lowest and highest draw."""
    kept = [samples[:, cut:] for samples in chains.read_columns(columns)]
    return [(analysis.estimate(samples), (samples.min(), samples.max())) for samples in kept]
