"""`export`: an LHAPDF6 set from a run."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from mcmcpdf.cli.options import RunFolder


def export(
    folder: RunFolder,
    name: Annotated[str, typer.Option(metavar="SET", help="The set's name.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to put the folder SET.")
    ] = Path(),
    kind: Annotated[
        Literal["posterior", "replicas", "hessian", "compact"] | None,
        typer.Option(
            help="By default posterior samples, replicas if there are no chains, compact for a profiled set."
        ),
    ] = None,
    members: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Members after the central one: 100 samples by default."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Export a run that failed its checks.")] = False,
) -> None:
    """Write the LHAPDF6 set FOLDER/SET."""
    from mcmcpdf import load
    from mcmcpdf.output.lhapdf.export import export_set

    print(export_set(load(folder), output, name, kind, members, force))
