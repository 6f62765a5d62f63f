"""What `predict`, `fit` and `summary` print; the report shows the same tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.analysis import enough_replicas, interval
from mcmcpdf.arrays import Array
from mcmcpdf.output.table import Table, bracketed, plus_minus
from mcmcpdf.output.text.fit_quality import quality_notes, set_tables
from mcmcpdf.output.text.minima import fit_notes, minima_tables
from mcmcpdf.output.text.prior_influence import prior_notes

if TYPE_CHECKING:
    from mcmcpdf.fitting.minima import Fit
    from mcmcpdf.model.posterior import Posterior
    from mcmcpdf.store import StoredResult


def prediction_text(posterior: Posterior) -> str:
    return str(chi2_table(posterior, posterior.start, "χ² at the card's start values"))


def fit_text(names: Sequence[str], fit: Fit, points: int) -> str:
    rows = [(name, plus_minus(*pair)) for name, *pair in zip(names, fit.values, fit.errors, strict=True)]
    table = Table("Minimum, with Hessian errors for Δχ² = 1", ("parameter", "MINUIT"), rows)
    return _join(table, *minima_tables(names, fit), *fit_notes(names, fit, points))


def summary_text(result: StoredResult) -> str:
    """The verdict comes last, where a terminal or a log leaves it in view."""
    return _join(*summary_tables(result), "\n".join(run_notes(result)), "\n".join(result.verdict.messages))


def summary_tables(result: StoredResult) -> list[Table]:
    tables = [_estimates_table(result), *set_tables(result), _checks_table(result)] if result.chains else []
    if result.fit and result.replicas is not None and result.replicas.converged.any():
        tables.append(_replicas_table(result))
    return tables + (minima_tables(result.names, result.fit) if result.fit else [])


def run_notes(result: StoredResult) -> list[str]:
    notes = fit_notes(result.names, result.fit, result.data.points) if result.fit else []
    if result.chains:
        notes.append(
            f"Chains: {result.chains:,} × {result.draws:,} draws after a thermalisation cut of {result.cut}; "
            f"acceptance {result.acceptance:.0%}."
        )
    notes += prior_notes(result) + quality_notes(result)
    if result.replicas is not None:
        good = result.replicas.converged
        notes.append(f"Replicas: {good.sum():,} of {len(good):,} fits converged.")
        if not good.all():
            failed = np.flatnonzero(~good)
            listed = ", ".join(map(str, failed[:10])) + (", ..." if len(failed) > 10 else "")
            notes.append(
                f"Replicas {listed} failed every retry: they are stored, but enter no interval or export."
            )
        if result.fit and not enough_replicas(good):
            notes.append("With so many left out, the replicas' intervals may be too narrow: do not use them.")
    return notes


def chi2_table(posterior: Posterior, theta: Array, title: str) -> Table:
    """The χ² of each data set and the terms that belong to none, averaged over the rows of theta."""
    theta = np.atleast_2d(theta)
    data, parts = posterior.data, posterior.chi2_parts(theta)
    squares = np.mean(parts.pulls**2, axis=0)

    def row(name: str, chi2: float, points: int | None = None) -> tuple[str, ...]:
        return name, str(points or ""), f"{chi2:.2f}", f"{chi2 / points:.2f}" if points else ""

    rows = [
        row(each.name, squares[points].sum(), len(each.values))
        for each, points in zip(data.sets, data.slices, strict=True)
    ]
    rows.append(row("correlated shifts", np.sum(parts.shifts**2) / len(theta)))
    rows.append(row("logarithmic term", np.sum(parts.logarithms) / len(theta)))
    rows.append(row("total", posterior.chi2(theta).mean(), data.points))
    return Table(title, ("data set", "points", "χ²", "per point"), rows)


def _estimates_table(result: StoredResult) -> Table:
    minuit = {}
    if fit := result.fit:
        minuit = dict(zip(result.names, map(plus_minus, fit.values, fit.errors), strict=True))
        minuit["chi2"] = f"{fit.chi2:.2f}"
    rows = [
        (
            name,
            bracketed(each.mean, each.mean_error),
            bracketed(each.mode, each.mode_error),
            bracketed(each.sd, each.sd_error),
            minuit.get(name, ""),
        )
        for name, each in result.estimates.items()
    ]
    header = ("parameter", "mean", "most probable", "std. deviation", "MINUIT")
    return Table("Posterior, with Monte Carlo errors of the last digits in brackets", header, rows)


def _checks_table(result: StoredResult) -> Table:
    rows = [
        (
            name,
            bracketed(each.tau, each.tau_error),
            f"{each.r_hat:.4f}",
            f"{each.r_hat_classic:.4f}",
            f"{each.ess_bulk:,.0f}",
            f"{each.ess_tail:,.0f}",
            "FAILED" if name in result.verdict.failed else "passed",
        )
        for name, each in result.estimates.items()
    ]
    header = ("parameter", "τ", "rank R-hat", "classic R-hat", "bulk ESS", "tail ESS", "checks")
    return Table("Mixing; independent draws have τ = 0.5", header, rows)


def _replicas_table(result: StoredResult) -> Table:
    replicas = result.replicas
    assert replicas is not None
    theta = replicas.theta[replicas.converged]
    band = interval(theta)
    columns = (replicas.centre, band.centre, band.lower, band.upper, theta.std(axis=0))
    rows = [
        (name, *(f"{value:#.4g}" for value in values))
        for name, *values in zip(result.names, *columns, strict=True)
    ]
    header = ("parameter", "t0 fit", "median", "68% from", "to", "std. deviation")
    return Table("Data replicas, which scatter about the t0 fit to the real data", header, rows)


def _join(*blocks: object) -> str:
    return "\n\n".join(filter(None, map(str, blocks)))
