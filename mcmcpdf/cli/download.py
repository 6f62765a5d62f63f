"""`download`: the public files that a card needs."""

from typing import Annotated

import typer

from mcmcpdf.cli.options import CardFile
from mcmcpdf.errors import InputError, in_file


def download(
    card: CardFile,
    github: Annotated[
        str, typer.Option(metavar="URL", help="A mirror of GitHub's raw files, for grids and factors.")
    ] = "https://raw.githubusercontent.com",
    lhapdf: Annotated[
        str, typer.Option(metavar="URL", help="A mirror of LHAPDF's sets.")
    ] = "https://lhapdfsets.web.cern.ch/current",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what is missing.")] = False,
) -> None:
    """Fetch the public grids, factors and LHAPDF sets that the card needs and cannot find."""
    from mcmcpdf.card.loader import load_any_card
    from mcmcpdf.download.catalogue import can_do_without, lacking
    from mcmcpdf.download.fetching import fetch

    with in_file(card):
        files = lacking(settings := load_any_card(card))
    if not files:
        print("Nothing is missing.")
    absent, messages = [], []
    for number, file in enumerate(files, 1):
        if dry_run:
            print(file.name)
            continue
        typer.echo(f"{number} of {len(files)}: {file.name}", err=True)
        try:
            print(f"Wrote {fetch(file, lhapdf if file.kind == 'lhapdf' else github)}", flush=True)
        except InputError as error:  # The other files are still worth having.
            absent.append(file)
            messages.append(str(error))
    if absent and not can_do_without(settings, absent):
        raise InputError(f"{'; '.join(messages)}. Check the name, or supply the file yourself.")
    for file in absent:
        typer.echo(
            f"note: {file.name} is not public; it is not needed if the card drops its points", err=True
        )
