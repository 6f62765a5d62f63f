"""`report`: the HTML page of a run."""

import gc
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from mcmcpdf.cli.options import positive
from mcmcpdf.errors import InputError
from mcmcpdf.run.parallel.failures import ExitCode

MOST_OVERLAYS = 6  # with more, the bands cannot be told apart
MOST_PAINTERS = 4


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="The run to report, then any runs to overlay on it."),
    ],
    lhapdf: Annotated[
        list[Path] | None, typer.Option(metavar="FOLDER", help="An LHAPDF6 set to overlay; may be repeated.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Instead of DIR/report.html.")
    ] = None,
    q2: Annotated[
        float, typer.Option(parser=positive, metavar="GEV2", help="The scale of the PDF figures.")
    ] = 10,
    interval: Annotated[
        Literal["equal-tailed", "mode", "highest-density"], typer.Option(help="The kind of 68% band.")
    ] = "equal-tailed",
) -> None:
    """Write DIR/report.html, and each of its figures as PDF and CSV."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    sets = lhapdf or []
    if len(folders) - 1 + len(sets) > MOST_OVERLAYS:
        raise InputError(f"a report can overlay at most {MOST_OVERLAYS} runs and sets")
    count = min(MOST_PAINTERS, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 2)
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as painters:
        for _ in range(count):  # matplotlib loads while this process computes
            painters.submit(_load_matplotlib)
        from mcmcpdf import LhapdfSet, load
        from mcmcpdf.output.page.section import Subject
        from mcmcpdf.output.page.writing import write_report

        runs = dict(zip(run_labels(folders), map(load, folders), strict=True))
        name, result = next(iter(runs.items()))
        del runs[name]
        path = output or result.stored.path.with_name("report.html")
        write_report(Subject(name, result, runs, [*map(LhapdfSet, sets)], q2, interval), path, painters.map)
    print(f"Wrote {path}")
    if not result.verdict.converged:
        typer.echo("The run failed its checks; the report says why.", err=True)
        raise typer.Exit(ExitCode.CHECKS_FAILED)


def _load_matplotlib() -> None:
    gc.set_threshold(1_000_000)  # frequent collections would take a fifth of the drawing time
    import mcmcpdf.output.drawing  # noqa: F401


def run_labels(folders: list[Path]) -> list[str]:
    """The folders' names, with as much of their paths as tells them apart."""
    paths = [path.parent if path.name == "result.h5" else path for path in map(Path.resolve, folders)]
    if len(set(paths)) < len(paths):
        raise InputError("the same run is given twice")
    names = [path.name for path in paths]
    if len(set(names)) == len(names):
        return names
    return [str(path.relative_to(os.path.commonpath(paths))) for path in paths]
