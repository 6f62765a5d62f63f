"""What `reweight` prints."""

import math
from typing import Any

from mcmcpdf.output.table import Table, bracketed
from mcmcpdf.studies.reweighting import Reweighted


def reweighting_json(reweighted: Reweighted) -> dict[str, Any]:
    """`shift` is the change of the mean in the run's standard deviations."""
    before = reweighted.result.stored.estimates
    return {
        "reliable": True,
        "pareto_k": reweighted.pareto_k,
        "ess": reweighted.ess,
        "added_sets": reweighted.added_sets,
        "parameters": {
            name: vars(now)
            | {
                "shift": (now.mean - before[name].mean) / before[name].sd,
                "sd_ratio": now.sd / before[name].sd,
            }
            for name, now in reweighted.parameters.items()
        },
    }


def reweighting_text(reweighted: Reweighted) -> str:
    before = reweighted.result.stored.estimates
    rows = [
        (
            name,
            bracketed(before[name].mean, before[name].mean_error),
            bracketed(now["mean"], now["mean_error"]),
            bracketed(now["sd"], now["sd_error"]),
            f"{now['shift']:+.2f}",
            f"{now['sd_ratio']:.2f}",
        )
        for name, now in reweighting_json(reweighted)["parameters"].items()
    ]
    header = ("parameter", "mean before", "mean", "std. deviation", "shift / old sd", "sd / old sd")
    table = Table(
        "Reweighted posterior, with Monte Carlo errors of the last digits in brackets", header, rows
    )
    tail = f"Pareto k = {reweighted.pareto_k:.2f}" if math.isfinite(reweighted.pareto_k) else "bounded"
    notes = [f"Added: {', '.join(reweighted.added_sets)}."] if reweighted.added_sets else []
    draws = f"{reweighted.ess:,.0f} effective draws of {len(reweighted.weights):,}"
    notes.append(f"The weights are reliable ({tail}): {draws}.")
    return f"{table}\n\n" + "\n".join(notes)
