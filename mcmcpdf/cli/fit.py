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
    """The MINUIT minimum with Hessian errors, any other minima, and the card's variations."""
    with open_session(preload=_BUILDING) as session, in_file(card):
        from mcmcpdf.fitting.refinement import fit_without_search
        from mcmcpdf.output.text.fit import fit_json, fit_text
        from mcmcpdf.run.building import build_posterior, fit_posterior, load_card_to_fit, read_data
        from mcmcpdf.run.variations import fit_variations, read_variations

        settings = load_card_to_fit(card)
        data = read_data(session, settings)
        variations = read_variations(session, settings, data)
        if local:
            compute = partial(fit_without_search, settings, data)
            posterior, found = session.remember("fit", compute)
        else:
            posterior, found = fit_posterior(session, build_posterior(session, settings, data))
        varied = fit_variations(session, posterior, found, variations)
        if json:
            print_json(fit_json(posterior, found, varied))
        else:
            print(fit_text(posterior, found, varied))
    if not found.valid:
        raise typer.Exit(ExitCode.CHECKS_FAILED)
