"""`fit`: the minimum and its Hessian errors."""

from typing import Annotated

import typer

from mcmcpdf.cli.options import CardFile, Json, json_text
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
        from mcmcpdf.api.fits import fit_card

        found = fit_card(session, card, local)
        print(json_text(found.to_dict()) if json else found)
    if not found.valid:
        raise typer.Exit(ExitCode.CHECKS_FAILED)
