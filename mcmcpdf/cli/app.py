"""The list of commands."""

from typing import Annotated

import typer

from mcmcpdf.cli import (
    bayes,
    closure,
    comparing,
    download,
    export,
    fit,
    init,
    predict,
    reporting,
    running,
    simulate,
    tension,
)

app = typer.Typer(
    help="Parton distribution functions with Bayesian uncertainties.",
    epilog="Exit codes: 0 done, 1 failure, 2 bad input, 3 checks failed, 75 stopped and can be resumed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 110},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib import metadata

        print(f"mcmcpdf {metadata.version('mcmcpdf')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


app.command()(running.run)
app.command()(predict.predict)
app.command()(fit.fit)
app.command()(running.summary)
app.command()(running.status)
app.command()(running.merge)
app.command()(comparing.compare)
app.command()(closure.closure)
app.command()(bayes.evidence)
app.command()(bayes.reweight)
app.command()(tension.tension)
app.command()(reporting.report)
app.command()(export.export)
app.command()(simulate.simulate)
app.command()(download.download)
app.command()(init.init)
