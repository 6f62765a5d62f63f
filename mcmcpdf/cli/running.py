"""Commands that make or read a run's folder: `run`, `merge`, `summary` and `status`."""

from pathlib import Path
from typing import Annotated

import typer

from mcmcpdf.cli.options import (
    CardFile,
    Json,
    Output,
    Overwrite,
    RunFolder,
    TimeLimit,
    json_text,
    positive,
    print_json,
)
from mcmcpdf.errors import InputError, in_file
from mcmcpdf.run.parallel.failures import ExitCode
from mcmcpdf.run.parallel.session import open_session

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
    """Fit, sample and summarise, or profile a published set. Resumes or extends DIR, also under mpirun."""
    with open_session(time_limit, preload="mcmcpdf.run.pipeline") as session, in_file(card):
        from mcmcpdf.run.pipeline import run_any_card

        run_any_card(session, card, seed, output, target_ess, overwrite)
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
    from mcmcpdf.output.text.summary import summary_json, summary_text
    from mcmcpdf.store import open_result

    with open_result(folder, updates=True) as result:
        if result.is_update:
            from mcmcpdf.output.text.update import update_json, update_text
            from mcmcpdf.studies.published.updated_set import UpdatedSet

            print(json_text(update_json(UpdatedSet(result))) if json else update_text(UpdatedSet(result)))
        elif json:
            print_json(summary_json(result))
        else:
            print(summary_text(result))
        if not result.verdict.converged:
            raise typer.Exit(ExitCode.CHECKS_FAILED)


def status(folder: RunFolder, json: Json = False) -> None:
    """Progress of a live or stopped run."""
    from mcmcpdf.output.text.status import status_text
    from mcmcpdf.run.status import look_at, phase_line

    seen = look_at(folder)
    if json:
        print_json(seen)
    else:
        print(status_text(seen, phase_line(seen)))
