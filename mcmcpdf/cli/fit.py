"""`fit`: the minimum and its Hessian errors."""

import typer

from mcmcpdf.cli.options import CardFile, Json, print_json
from mcmcpdf.errors import in_file
from mcmcpdf.run.parallel.failures import ExitCode
from mcmcpdf.run.parallel.session import open_session

_BUILDING = "mcmcpdf.run.building"


def fit(card: CardFile, json: Json = False) -> None:
    """The MINUIT minimum with Hessian errors, and any other minima."""
    with open_session(preload=_BUILDING) as session, in_file(card):
        from mcmcpdf.output.text.fit import fit_json, fit_text
        from mcmcpdf.run.building import fit_posterior, load_card_to_fit, posterior_of

        posterior, found = fit_posterior(session, posterior_of(session, load_card_to_fit(card)))
        if json:
            print_json(fit_json(posterior, found))
        else:
            print(fit_text(posterior, found))
    if not found.valid:
        raise typer.Exit(ExitCode.CHECKS_FAILED)
