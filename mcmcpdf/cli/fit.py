"""`fit`: the minimum and its Hessian errors."""

from functools import partial
from typing import Annotated

import typer

from mcmcpdf.cli.options import CardFile, Json, print_json
from mcmcpdf.errors import in_file
from mcmcpdf.run.parallel.failures import ExitCode
from mcmcpdf.run.parallel.session import open_session

_BUILDING = "mcmcpdf.run.building"


def fit(
    card: CardFile,
    local: Annotated[
        bool, typer.Option("--local", help="Only the minimum that the card's start leads to, with no search.")
    ] = False,
    json: Json = False,
) -> None:
    """The MINUIT minimum with Hessian errors, and any other minima."""
    with open_session(preload=_BUILDING) as session, in_file(card):
        from mcmcpdf.fitting.refinement import fit_without_search
        from mcmcpdf.output.text.fit import fit_json, fit_text
        from mcmcpdf.run.building import fit_posterior, load_card_to_fit, posterior_of, read_data

        settings = load_card_to_fit(card)
        if local:
            compute = partial(fit_without_search, settings, read_data(session, settings))
            posterior, found = session.remember("fit", compute)
        else:
            posterior, found = fit_posterior(session, posterior_of(session, settings))
        if json:
            print_json(fit_json(posterior, found))
        else:
            print(fit_text(posterior, found))
    if not found.valid:
        raise typer.Exit(ExitCode.CHECKS_FAILED)
