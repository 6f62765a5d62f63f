"""What `evidence` prints."""

import math
from collections.abc import Sequence
from typing import Any

from mcmcpdf.output.table import Table, paragraphs, plus_minus
from mcmcpdf.studies.evidence import Evidence


def _bayes_factor(evidence: Evidence, models: Sequence[Evidence]) -> tuple[float, float]:
    """ln(Z / Z of the best model), and its error."""
    best = max(models, key=lambda model: model.log_evidence)
    error = 0.0 if evidence is best else math.hypot(evidence.error, best.error)
    return evidence.log_evidence - best.log_evidence, error


def _modes_table(label: str, evidence: Evidence) -> Table:
    modes = evidence.tempered
    rows = [
        ("weight", *map(plus_minus, modes.weights, modes.weight_errors)),
        *(
            (name, *(f"{mean:.4g}" for mean in means))
            for name, means in zip(evidence.names, modes.means.T, strict=True)
        ),
    ]
    header = ("mode", *(str(number + 1) for number in range(len(modes.weights))))
    return Table(f"The modes of {label}, and the mean of each parameter in them", header, rows)


def evidence_text(labels: Sequence[str], models: Sequence[Evidence]) -> str:
    """Each model's modes, the table of evidences, and any failures."""
    named = list(zip(labels, models, strict=True))
    rows = [
        (
            label,
            str(len(model.names)),
            f"{model.chi2:.2f}",
            str(len(model.tempered.weights)),
            plus_minus(model.log_evidence, model.error),
            plus_minus(*_bayes_factor(model, models)),
        )
        for label, model in named
    ]
    header = ("model", "parameters", "χ² of the fit", "modes", "ln Z", "ln(Z / best)")
    blocks: list[object] = [_modes_table(*pair) for pair in named if len(pair[1].tempered.weights) > 1]
    blocks.append(Table(f"Evidence on {models[0].points} points, with Monte Carlo errors", header, rows))
    blocks += [f"FAILED for {label}: {fault}" for label, model in named for fault in model.faults]
    return paragraphs(*blocks)


def _model_json(label: str, model: Evidence, models: Sequence[Evidence]) -> dict[str, Any]:
    modes, (factor, factor_error) = model.tempered, _bayes_factor(model, models)
    return {
        "path": label,
        "log_evidence": model.log_evidence,
        "log_evidence_error": model.error,
        "log_bayes_factor": factor,
        "log_bayes_factor_error": factor_error,
        "chi2": model.chi2,
        "allowed_share": model.allowed_share,
        "particles": modes.particles,
        "temperatures": modes.temperatures,
        "messages": model.faults,
        "modes": [
            {"weight": weight, "weight_error": error, "means": dict(zip(model.names, means, strict=True))}
            for weight, error, means in zip(modes.weights, modes.weight_errors, modes.means, strict=True)
        ],
    }


def evidence_json(labels: Sequence[str], models: Sequence[Evidence]) -> dict[str, Any]:
    """What `evidence --json` prints."""
    return {
        "converged": not any(model.faults for model in models),
        "points": models[0].points,
        "models": [_model_json(label, model, models) for label, model in zip(labels, models, strict=True)],
    }
