"""`tension`: which data sets disagree."""

from typing import Annotated

import typer

from mcmcpdf.cli.options import Json, RunFolder, positive, print_json
from mcmcpdf.run.parallel.failures import ExitCode


def tension(
    folder: RunFolder,
    q2: Annotated[
        float, typer.Option(parser=positive, metavar="GEV2", help="The scale at which PDFs are compared.")
    ] = 10,
    tolerance: Annotated[
        float | None,
        typer.Option(parser=positive, metavar="T", help="Of the baseline Δχ² = T²; √10 by default."),
    ] = None,
    json: Json = False,
) -> None:
    """Find the data sets that disagree, and name the likelihood that allows for them."""
    from mcmcpdf.output.text.tension import tension_json, tension_text
    from mcmcpdf.studies.result import load
    from mcmcpdf.studies.tension import TOLERANCE, find_tension

    result = load(folder)
    found = find_tension(result, q2, tolerance or TOLERANCE)
    if json:
        print_json(tension_json(found))
    else:
        print(tension_text(found))
    if not result.verdict.converged:
        typer.echo("The run failed its checks; `mcmcpdf summary` says why.", err=True)
        raise typer.Exit(ExitCode.CHECKS_FAILED)
