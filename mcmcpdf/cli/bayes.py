"""Commands about priors and models: `evidence` and `reweight`."""

from pathlib import Path
from typing import Annotated

import typer

from mcmcpdf.cli.options import CardFile, Json, Overwrite, RunFolder, TimeLimit, print_json
from mcmcpdf.errors import InputError
from mcmcpdf.run.parallel.failures import ExitCode
from mcmcpdf.run.parallel.session import open_session


def evidence(
    models: Annotated[
        list[Path], typer.Argument(metavar="CARD|DIR...", help="Cards or finished runs on the same data.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Keep checkpoints here, to be able to resume."),
    ] = None,
    time_limit: TimeLimit = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """The Bayesian evidence and the weights of the modes. Needs proper priors."""
    with open_session(time_limit, preload="mcmcpdf.run.evidence") as session:
        from mcmcpdf.output.text.evidence import evidence_json, evidence_text
        from mcmcpdf.run.evidence import compare_models

        if output is None and (time_limit or overwrite):
            raise InputError("--time-limit and --overwrite need a folder for checkpoints: add -o DIR")
        found, labels = compare_models(session, models, output, overwrite), [str(path) for path in models]
        if json:
            print_json(evidence_json(labels, found))
        else:
            print(evidence_text(labels, found))
    if any(each.faults for each in found):
        raise typer.Exit(ExitCode.CHECKS_FAILED)


def reweight(folder: RunFolder, card: CardFile, json: Json = False) -> None:
    """A finished run with other priors or added data. CARD gives them."""
    with open_session(preload="mcmcpdf.studies.reweighting") as session:
        from mcmcpdf.output.text.reweighting import reweighting_json, reweighting_text
        from mcmcpdf.studies.result import load
        from mcmcpdf.studies.reweighting import UnreliableWeights, reweight

        try:
            with session.phase("reweighting", saved=False) as map:
                reweighted = reweight(load(folder), card, map)
        except UnreliableWeights as refusal:
            if json:
                print_json({"reliable": False, "message": str(refusal), **refusal.figures})
            typer.echo(f"error: {refusal}", err=True)
            raise typer.Exit(ExitCode.CHECKS_FAILED) from None
        if json:
            print_json(reweighting_json(reweighted))
        else:
            print(reweighting_text(reweighted))
