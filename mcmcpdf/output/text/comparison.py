"""What `compare --json` prints. Its text is that of its page."""

from typing import Any

import numpy as np

from mcmcpdf.analysis.replica_accuracy import ASPECTS
from mcmcpdf.output.text.variations import budget_json, variations_json
from mcmcpdf.studies.methods.comparison import Comparison
from mcmcpdf.studies.methods.findings import Findings
from mcmcpdf.studies.methods.intervals import Intervals
from mcmcpdf.studies.normalisation_bias import averages


def comparison_json(findings: Findings) -> dict[str, Any]:
    """Keys about the fit, or about variations, are there only if the run has them."""
    own, check = findings.comparison, findings.replica_check
    found: dict[str, Any] = {
        "converged": own.result.verdict.converged,
        "methods": {method: _method_json(own, each) for method, each in own.intervals.items()},
        "disagreements": [each._asdict() for each in findings.disagreements],
        "chain_tolerance": own.chain_tolerance and own.chain_tolerance._asdict(),
        "replica_check": check and {"aspects": ASPECTS, **check._asdict()},
        "normalisation_example": averages(),
    }
    if own.fit:
        columns = vars(findings.profiles).items() if findings.profiles else ()
        found |= {
            "tolerance": own.tolerance,
            "eigenvectors": own.eigenvectors,
            "steps": {method: vars(steps) for method, steps in own.steps.items()},
            "profiles": {
                name: {key: rows[at] for key, rows in columns} for at, name in enumerate(own.chosen)
            },
            "envelope_shortfall": dict(zip(("found", "expected"), findings.shortfall, strict=True)),
        }
    if findings.variations:
        found |= {"variations": variations_json(findings.variations), "bands": budget_json(findings.budget)}
    return found


def _method_json(comparison: Comparison, found: Intervals) -> dict[str, Any]:
    keys = ("centre", "lower", "lower_95", "upper", "upper_95")
    columns = np.vstack([found.centre, found.lower, found.upper]).T
    entry: dict[str, Any] = {"sound": found.sound, "parameters": {}, "quantities": {}}
    for name, values in zip(comparison.names, columns, strict=True):
        group = "parameters" if name in comparison.parameters else "quantities"
        entry[group][name] = dict(zip(keys, values, strict=True))
    return entry
