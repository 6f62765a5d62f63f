"""`fit`: the minimum and its Hessian errors."""

from collections.abc import Sequence
from typing import Any

import typer

from mcmcpdf.cli.options import CardFile, Json, print_json
from mcmcpdf.errors import in_file
from mcmcpdf.run.parallel.failures import ExitCode
from mcmcpdf.run.parallel.session import open_session

_BUILDING = "mcmcpdf.run.building"


def fit(card: CardFile, json: Json = False) -> None:
    """The MINUIT minimum with Hessian errors, and any other minima."""
    with open_session(preload=_BUILDING) as session, in_file(card):
        from mcmcpdf.output.text.summary import fit_text
        from mcmcpdf.run.building import fit_posterior, load_card_to_fit, posterior_of

        posterior, found = fit_posterior(session, posterior_of(session, load_card_to_fit(card)))
        names, points = posterior.names, posterior.data.points
        if json:
            print_json({"points": points, **fit_json(names, found)})
        else:
            print(fit_text(names, found, points))
    if not found.valid:
        raise typer.Exit(ExitCode.CHECKS_FAILED)


def fit_json(names: Sequence[str], fit: Any) -> dict[str, Any]:
    estimates = zip(names, fit.values, fit.errors, strict=True)
    return {
        "chi2": fit.chi2,
        "valid": fit.valid,
        "parameters": {name: {"value": value, "error": error} for name, value, error in estimates},
        "other_minima": [
            {
                "chi2": other.chi2,
                "weight": other.weight,
                "values": dict(zip(names, other.values, strict=True)),
            }
            for other in fit.minima[1:]
        ],
    }
