"""Commands that make or read a run's folder: `run`, `merge`, `summary` and `status`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mcmcpdf.cli.fit import fit_json
from mcmcpdf.cli.options import CardFile, Json, Output, Overwrite, RunFolder, TimeLimit, positive, print_json
from mcmcpdf.errors import InputError, in_file
from mcmcpdf.run.parallel.failures import ExitCode
from mcmcpdf.run.parallel.session import open_session

if TYPE_CHECKING:
    from mcmcpdf.store import StoredResult

TargetEss = Annotated[
    float | None,
    typer.Option(
        parser=positive,
        metavar="N",
        help="Instead of the card's draws, go on until the checks pass and every ESS is above N.",
    ),
]
Seed = Annotated[int | None, typer.Option(min=0, max=2**63 - 1, metavar="N", help="Replace the card's seed.")]


def run(
    card: CardFile,
    output: Output,
    time_limit: TimeLimit = None,
    target_ess: TargetEss = None,
    seed: Seed = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Fit, sample, fit replicas and summarise. Resumes or extends DIR, with or without mpirun."""
    with open_session(time_limit, preload="mcmcpdf.run.pipeline") as session, in_file(card):
        from mcmcpdf.run.building import load_card_to_fit
        from mcmcpdf.run.pipeline import run_card

        settings = load_card_to_fit(card, networks=True)
        if seed is not None:
            settings = settings.model_copy(update={"seed": seed})
        run_card(session, settings, output, target_ess, overwrite)
        summary(output, json)


def merge(
    runs: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Finished runs with different seeds.")],
    output: Output,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Join independent runs of one model. Their chains are checked together."""
    with open_session(preload="mcmcpdf.run.merge") as session:
        from mcmcpdf.run.merge import merge_runs

        if len(runs) < 2:
            raise InputError("merge needs at least two runs")
        merge_runs(session, runs, output, overwrite)
        summary(output, json)


def summary(folder: RunFolder, json: Json = False) -> None:
    """Estimates and checks of a finished run."""
    from mcmcpdf.output.text.summary import summary_text
    from mcmcpdf.store import open_result

    with open_result(folder) as result:
        if json:
            print_json(_summary_json(result))
        else:
            print(summary_text(result))
        if not result.verdict.converged:
            raise typer.Exit(ExitCode.CHECKS_FAILED)


def status(folder: RunFolder, json: Json = False) -> None:
    """Progress of a live or stopped run."""
    from mcmcpdf.run.status import look_at, status_text

    seen = look_at(folder)
    if json:
        print_json(seen)
    else:
        print(status_text(seen))


def _summary_json(result: "StoredResult") -> dict[str, Any]:
    from mcmcpdf.output.text.fit_quality import quality, set_estimates
    from mcmcpdf.output.text.prior_influence import constrained_by_prior

    estimates = {name: vars(estimate) for name, estimate in result.estimates.items()}
    replicas = result.replicas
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
        "fit_quality": (found := quality(result)) and found._asdict(),
        "sets": set_estimates(result),
        "fit": result.fit and fit_json(result.names, result.fit),
        "replicas": replicas
        and {
            "count": len(replicas.converged),
            "failed": (~replicas.converged).nonzero()[0],
            "centre": dict(zip(result.names, replicas.centre, strict=True)),
        },
    }
