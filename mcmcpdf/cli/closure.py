"""`closure`: repeated fits of pseudo-data."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mcmcpdf.cli.options import CardFile, Json, Output, Overwrite, TimeLimit, json_text, positive
from mcmcpdf.cli.running import Seed
from mcmcpdf.errors import InputError, in_file
from mcmcpdf.run.parallel.failures import ExitCode
from mcmcpdf.run.parallel.session import open_session

if TYPE_CHECKING:
    from mcmcpdf.studies.closure.pseudo_data import Fault

QuantityNames = Annotated[
    list[str] | None,
    typer.Option(
        "--quantity",
        metavar="NAME",
        help="A further PDF value, 'g(0.01,10)', or prediction, 'SET[0]'; may be repeated.",
    ),
]
Tolerance = Annotated[
    float | None,
    typer.Option(
        parser=positive, metavar="T", help="The fixed tolerance: Δχ² = T². By default the joint 68% region's."
    ),
]


def closure(
    card: CardFile,
    output: Output,
    experiments: Annotated[int, typer.Option(min=1, metavar="N", help="Raise it to extend DIR.")] = 100,
    methods: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,...",
            help="By default all of hessian, asymmetric, tolerance, dynamic, lagrange, envelope, gaussian, "
            "replicas, posterior and calibration that suit the card.",
        ),
    ] = None,
    truth: Annotated[
        str,
        typer.Option(
            metavar="fit|start|DIR|SET",
            help="The card's best fit, its start values, a run's best fit, or an LHAPDF set.",
        ),
    ] = "fit",
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SET:KIND=SIZE",
            help="Spoil a set: scale=1.05, shift=2 (in each point's errors) or errors=2; may be repeated.",
        ),
    ] = None,
    quantity: QuantityNames = None,
    replicas: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Replicas in each experiment.")
    ] = None,
    tolerance: Tolerance = None,
    seed: Seed = None,
    time_limit: TimeLimit = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Fit pseudo-data many times: each method's bias and coverage. Resumes DIR, with or without mpirun."""
    with open_session(time_limit, preload="mcmcpdf.run.closure") as session:
        from mcmcpdf.files.atomic import atomic
        from mcmcpdf.output.figure_files import render
        from mcmcpdf.output.text.closure import closure_json, closure_plots, closure_text
        from mcmcpdf.run.building import read_card
        from mcmcpdf.run.closure import run_closure
        from mcmcpdf.studies.closure.plan import Plan

        settings = read_card(session, card, seed, networks=True)
        chosen = [] if methods is None else [name.strip() for name in methods.split(",")]
        plan = Plan(experiments, chosen, quantity or [], [*map(_fault, fault or [])], replicas, tolerance)
        with in_file(card):
            found = run_closure(session, settings, output, plan, truth, overwrite)
        figures = closure_json(found)
        with atomic(output / "closure.json") as temporary:
            temporary.write_text(json_text(figures))
        print(json_text(figures) if json else closure_text(found), flush=True)
        for plot in closure_plots(found):
            files = render(plot)
            for suffix in ("pdf", "csv"):
                (output / f"{plot.name}.{suffix}").write_bytes(files[suffix])
    if found.failures:
        raise typer.Exit(ExitCode.CHECKS_FAILED)


def _fault(text: str) -> "Fault":
    from mcmcpdf.files.text import parse_number
    from mcmcpdf.studies.closure.pseudo_data import Fault

    match: Any = re.fullmatch(r"(.+):(\w+)=([^=:]+)", text)
    if not match or (size := parse_number(match[3])) is None:
        raise InputError(f"--fault {text}: write SET:scale=1.05, SET:shift=2 or SET:errors=2")
    return Fault(match[1], match[2], size)
