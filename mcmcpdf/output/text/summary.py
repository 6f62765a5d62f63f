"""What `run`, `merge` and `summary` print; the report shows the same tables."""

from typing import Any

import numpy as np

from mcmcpdf.analysis import enough_replicas, interval
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.output.table import Table, bracketed, paragraphs, plus_minus
from mcmcpdf.output.text.breakdown import breakdown_table, sets_json
from mcmcpdf.output.text.fit import minimum_json
from mcmcpdf.output.text.goodness import goodness_json, goodness_note
from mcmcpdf.output.text.minima import fit_notes, minima_tables
from mcmcpdf.store import StoredResult
from mcmcpdf.studies.breakdown import chi2_by_set
from mcmcpdf.studies.goodness import allowances, breakdown_of_run, goodness_of_run
from mcmcpdf.studies.prior_influence import constrained_by_prior


def prediction_text(posterior: Posterior) -> str:
    return str(breakdown_table(chi2_by_set(posterior, posterior.start), "χ² at the card's start values"))


def fit_text(names: list[str], fit: Fit, points: int) -> str:
    rows = [(name, plus_minus(*pair)) for name, *pair in zip(names, fit.values, fit.errors, strict=True)]
    table = Table("Minimum, with Hessian errors for Δχ² = 1", ("parameter", "MINUIT"), rows)
    return paragraphs(table, *minima_tables(names, fit), *fit_notes(names, fit, points))


def summary_text(result: StoredResult) -> str:
    """The verdicts come last, where a terminal or a log leaves them in view."""
    return paragraphs(
        *summary_tables(result),
        chi2_table(result),
        "\n".join([*run_notes(result), *prior_notes(result)]),
        goodness_note(goodness_of_run(result), bool(result.chains)),
        "\n".join(result.verdict.messages),
    )


def summary_json(result: StoredResult) -> dict[str, Any]:
    """What `summary --json` prints."""
    estimates = {name: vars(estimate) for name, estimate in result.estimates.items()}
    replicas, sets = result.replicas, sets_json(breakdown_of_run(result))
    return {
        "converged": result.verdict.converged,
        "failed": result.verdict.failed,
        "messages": result.verdict.messages,
        "draws_needed": result.verdict.draws_needed,
        "chains": result.chains,
        "draws": result.draws,
        "cut": result.cut,
        "acceptance": result.acceptance,
        "divergent": result.divergent,
        "basis_error": result.basis_error,
        "chi2": estimates.pop("chi2", None),
        "parameters": estimates,
        "constrained_by_prior": constrained_by_prior(result),
        "fit_quality": goodness_json(goodness_of_run(result)),
        "sets": [own | allowed for own, allowed in zip(sets, allowances(result), strict=True)],
        "fit": result.fit and minimum_json(result.names, result.fit),
        "replicas": replicas
        and {
            "count": len(replicas.converged),
            "failed": (~replicas.converged).nonzero()[0],
            "centre": dict(zip(result.names, replicas.centre, strict=True)),
        },
    }


def summary_tables(result: StoredResult) -> list[Table]:
    """The parameters by each method, and the chains' checks."""
    tables = []
    if result.chains:
        tables = [_estimates_table(result), *_allowance_tables(result), _checks_table(result)]
    if result.fit and result.replicas is not None and result.replicas.converged.any():
        tables.append(_replicas_table(result))
    return tables + (minima_tables(result.names, result.fit) if result.fit else [])


def chi2_table(result: StoredResult) -> Table:
    """Each data set's χ²."""
    title = "χ² at the minimum" if result.fit else "χ² of the networks' mean"
    return breakdown_table(breakdown_of_run(result), title)


def prior_notes(result: StoredResult) -> list[str]:
    """The parameters that the prior constrains, if any."""
    found = "; ".join(f"{name} ({reason})" for name, reason in constrained_by_prior(result).items())
    return [f"Constrained by the prior, not by the data alone: {found}."] if found else []


def run_notes(result: StoredResult) -> list[str]:
    """What was computed: the minimum, the chains and the replicas."""
    if result.fit:
        notes = fit_notes(result.names, result.fit, result.data.points)
    else:
        notes = [
            f"Mean of the networks: χ² = {result.record('mean_chi2'):.2f} for {result.data.points} points."
        ]
    if result.chains:
        notes.append(
            f"Chains: {result.chains:,} × {result.draws:,} draws after a thermalisation cut of {result.cut}; "
            f"acceptance {result.acceptance:.0%}."
        )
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


def _allowance_tables(result: StoredResult) -> list[Table]:
    settings = result.card.likelihood
    if not (settings.offsets or settings.error_scales):
        return []
    rows = [
        (
            f"{number} {data.name}",
            "{:+.2f} ({:+.2f} to {:+.2f})".format(*100 * each["offset"]) if settings.offsets else "fixed",
            "{:.2f} ({:.2f} to {:.2f})".format(*each["scale"]) if settings.error_scales else "fixed",
        )
        for number, (data, each) in enumerate(zip(result.data.sets, allowances(result), strict=True), 1)
    ]
    title = "What the likelihood allows for: medians and 68% intervals. offset_k above is a normal score"
    return [Table(title, ("data set", "offset of the data [%]", "scale of the errors"), rows)]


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
