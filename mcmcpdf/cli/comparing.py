"""`compare`: every uncertainty method side by side."""

from pathlib import Path
from typing import Annotated

import typer

from mcmcpdf.cli.closure import QuantityNames, Tolerance
from mcmcpdf.cli.options import Json, positive, print_json
from mcmcpdf.cli.reporting import run_labels
from mcmcpdf.errors import InputError
from mcmcpdf.run.parallel.failures import ExitCode
from mcmcpdf.run.parallel.session import open_session

MOST_RUNS = 100


def compare(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...", help="The run, then any that vary its scales, masses, cuts or PDFs."
        ),
    ],
    quantity: QuantityNames = None,
    tolerance: Tolerance = None,
    accuracy: Annotated[
        float, typer.Option(min=1e-4, max=1, metavar="A", help="Say how many replicas reach this accuracy.")
    ] = 0.05,
    q2: Annotated[float, typer.Option(parser=positive, metavar="GEV2", help="The scale of the PDFs.")] = 10,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Instead of DIR/compare.html.")
    ] = None,
    illustrations: Annotated[
        bool,
        typer.Option("--illustrations", help="Add the examples of the envelope and of d'Agostini's bias."),
    ] = False,
    json: Json = False,
) -> None:
    """Print every method's uncertainties and draw them in DIR/compare.html, with or without mpirun."""
    with open_session(preload="mcmcpdf.output.comparison.sections") as session:
        from mcmcpdf.output.comparison.sections import sections
        from mcmcpdf.output.page.section import as_text
        from mcmcpdf.output.page.writing import check_destination, write_page
        from mcmcpdf.output.text.comparison import comparison_json
        from mcmcpdf.studies.methods.comparison import Comparison
        from mcmcpdf.studies.methods.findings import Findings
        from mcmcpdf.studies.result import load

        if len(folders) > MOST_RUNS or not accuracy > 0:
            raise InputError(f"compare takes at most {MOST_RUNS} runs, and an --accuracy that is a number")
        runs = dict(zip(run_labels(folders), map(load, folders), strict=True))
        (name, result), *others = runs.items()
        path = output or result.stored.path.with_name("compare.html")
        check_destination(path, [run.stored.path for run in runs.values()])
        with session.phase("methods", saved=False) as spread:
            findings = Findings(
                Comparison(result, quantity or (), q2, tolerance, spread), dict(others), accuracy
            )
            page = sections(findings, illustrations)
        if json:
            print_json(comparison_json(findings))
        else:
            print(as_text(page))
        with session.phase("figures", saved=False) as spread:
            write_page(name, page, path, spread)
        session.progress.say(f"Wrote {path}")
    if failed := [name for name, run in runs.items() if not run.verdict.converged]:
        typer.echo(f"These runs failed their checks: {', '.join(failed)}. `summary` says why.", err=True)
        raise typer.Exit(ExitCode.CHECKS_FAILED)
