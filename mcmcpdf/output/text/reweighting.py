"""What `reweight` prints."""

import math
from collections.abc import Mapping
from typing import Any

from mcmcpdf.output.table import Table, bracketed, paragraphs
from mcmcpdf.studies.headline import listed_parameters
from mcmcpdf.studies.reweighting import Move, Reweighted


def _moves_json(moves: Mapping[str, Move]) -> dict[str, Any]:
    return {
        name: vars(each.now) | {"shift": each.shift, "sd_ratio": each.sd_ratio}
        for name, each in moves.items()
    }


def reweighting_json(reweighted: Reweighted) -> dict[str, Any]:
    """`pdfs` is there for a run that is told by its PDFs."""
    found = {
        "reliable": True,
        "pareto_k": reweighted.pareto_k,
        "ess": reweighted.ess,
        "added_sets": reweighted.added_sets,
        "parameters": _moves_json(reweighted.parameter_moves(reweighted.result.names)),
    }
    return found | ({"pdfs": _moves_json(moves)} if (moves := reweighted.pdf_moves()) else {})


def reweighting_text(reweighted: Reweighted) -> str:
    """How the parameters or the PDFs move, and how reliable the weights are."""
    moves = reweighted.parameter_moves(listed_parameters(reweighted.posterior)) | reweighted.pdf_moves()
    rows = [
        (
            name,
            bracketed(each.before.mean, each.before.mean_error),
            bracketed(each.now.mean, each.now.mean_error),
            bracketed(each.now.sd, each.now.sd_error),
            f"{each.shift:+.2f}",
            f"{each.sd_ratio:.2f}",
        )
        for name, each in moves.items()
    ]
    header = ("quantity", "mean before", "mean", "std. deviation", "shift / old sd", "sd / old sd")
    table = Table(
        "Reweighted posterior, with Monte Carlo errors of the last digits in brackets", header, rows
    )
    tail = f"Pareto k = {reweighted.pareto_k:.2f}" if math.isfinite(reweighted.pareto_k) else "bounded"
    notes = [f"Added: {', '.join(reweighted.added_sets)}."] if reweighted.added_sets else []
    draws = f"{reweighted.ess:,.0f} effective draws of {len(reweighted.weights):,}"
    return paragraphs(table, "\n".join([*notes, f"The weights are reliable ({tail}): {draws}."]))
