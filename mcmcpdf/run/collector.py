"""From stored chains to estimates and a verdict. No rank holds more than one quantity at a time."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf import analysis
from mcmcpdf.arrays import Array, Map
from mcmcpdf.fitting.refinement import BASIS_ERROR_LIMIT
from mcmcpdf.run.resources import analyses_at_once
from mcmcpdf.store.chains import ChainTable, parameter_column, stat_column
from mcmcpdf.store.result import Checks

if TYPE_CHECKING:
    from mcmcpdf.fitting.minima import Fit

_BASIS_DRAWS = 128


def check_chains(chains: ChainTable, fit: "Fit", target_ess: float | None, map: Map) -> Checks:
    """Cut, estimate and judge. The basis error is left to `with_basis_error`."""
    modes = _modes(chains, fit, map)
    thermalisation = analysis.thermalisation_cut(chains.read(stat_column("lp")), modes)
    cut = thermalisation.cut
    columns = [*(parameter_column(name) for name in chains.names), stat_column("chi2")]
    width = analyses_at_once(len(chains.chains), chains.draws)
    found: list[analysis.Estimate] = []
    for start in range(0, len(columns), width):
        found += map(partial(_estimate, chains, cut), columns[start : start + width])
    estimates = dict(zip((*chains.names, "chi2"), found, strict=True))
    divergent = int(chains.read(stat_column("diverging"))[:, cut:].sum())
    verdict = analysis.judge(
        estimates, never=thermalisation.never, cut=cut, divergent=divergent, target_ess=target_ess or 0
    )
    if runaway := [name for name, far in zip(chains.names, fit.runaway, strict=True) if far]:
        message = (
            f"The posterior is improper in {' and '.join(runaway)}: χ² has a flat valley far from the fit, "
            "with too much weight to ignore. No length of run will do: give them bounds or a prior."
        )
        verdict = replace(_failed(verdict, runaway, message), draws_needed=None)
    acceptance = float(chains.read(stat_column("accepted"))[:, cut:].mean())
    return Checks(verdict, estimates, cut, acceptance, divergent, basis_error=np.nan)


def some_draws(chains: ChainTable, cut: int) -> Array:
    """Parameter vectors (n, d) spread over the first chains, at which to test the compact basis."""
    first = chains.first_chains(_BASIS_DRAWS)
    draws = np.linspace(chains.draws - 1, cut, _BASIS_DRAWS).astype(int)
    rows = np.arange(_BASIS_DRAWS) % len(first.chains)
    return np.stack([first.read(parameter_column(name))[rows, draws] for name in chains.names], axis=-1)


def with_basis_error(checks: Checks, error: float) -> Checks:
    verdict = checks.verdict
    if not error <= BASIS_ERROR_LIMIT:
        message = (
            f"The numerical shortcuts change χ² by up to {error:.2g} on posterior draws (limit "
            f"{BASIS_ERROR_LIMIT}), although the compact basis was checked after warm-up. Bound a parameter "
            "that wandered far, narrow the bounds of a free α_s or mass, or smooth a term's Python factor."
        )
        verdict = _failed(verdict, ["chi2"], message)
    return replace(checks, verdict=verdict, basis_error=error)


def _failed(verdict: analysis.Verdict, names: list[str], message: str) -> analysis.Verdict:
    others = verdict.messages[verdict.converged :]  # less the one that says "converged"
    failed = tuple(dict.fromkeys((*names, *verdict.failed)))
    return replace(verdict, converged=False, failed=failed, messages=(message, *others))


def _estimate(chains: ChainTable, cut: int, column: str) -> analysis.Estimate:
    return analysis.estimate(chains.read(column)[:, cut:])


def _modes(chains: ChainTable, fit: "Fit", map: Map) -> Array | None:
    """Each draw's nearest minimum, if several carry weight."""
    minima = fit.modes
    if len(minima) < 2:
        return None
    label = partial(_label, [each.values for each in minima], [each.covariance for each in minima])
    return np.concatenate(list(map(label, chains.blocks())))


def _label(centres: list[Array], covariances: list[Array], block: ChainTable) -> Array:
    labels = np.empty((len(block.chains), block.draws), np.int16)
    for place, theta in block.thetas():
        labels[place] = analysis.nearest_mode(theta, centres, covariances)
    return labels
