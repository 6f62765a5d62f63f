"""All the numbers that `compare` prints and draws."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from mcmcpdf.analysis.replica_accuracy import ASPECTS
from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.envelope import median_shortfall
from mcmcpdf.inference.optimise.hessian import eigenvectors
from mcmcpdf.output.report.pdfs import LABELS, X
from mcmcpdf.studies.methods.comparison import Comparison
from mcmcpdf.studies.methods.disagreement import disagreements
from mcmcpdf.studies.methods.intervals import CONTOUR_POINTS, Intervals
from mcmcpdf.studies.methods.variations import classify, variation_errors
from mcmcpdf.studies.normalisation_bias import averages
from mcmcpdf.studies.quantities import Quantities, is_pdf, pdf_name
from mcmcpdf.studies.result import Result

_BANDED = ("posterior", "hessian", "replicas", "asymmetric", "envelope", "gaussian", "dynamic", "tolerance")


class Findings:
    """`others` are runs that vary the compared one; `accuracy` is what is asked of the replicas."""

    def __init__(self, comparison: Comparison, others: Mapping[str, Result], accuracy: float) -> None:
        self.comparison, self.accuracy = comparison, accuracy
        self.variations = classify(comparison.result, others)
        self.disagreements = disagreements(comparison)
        self.replica_check = comparison.replica_check(accuracy)
        self.profiles = comparison.profile(comparison.chosen) if comparison.fit else None
        self.averages = averages()

    @cached_property
    def _grid(self) -> Quantities:
        names = [pdf_name(flavour, x, self.comparison.q2) for flavour in LABELS for x in X]
        return Quantities(self.comparison.posterior, names)

    @cached_property
    def bands(self) -> dict[str, Intervals]:
        """By method, over the report's flavours and x."""
        return self.comparison.intervals_of(self._grid, _BANDED)

    @cached_property
    def band_errors(self) -> dict[str, Array]:
        own = self.comparison
        return variation_errors(own.result, self.variations, self._grid.names, self.bands[own.reference])

    @cached_property
    def varied(self) -> tuple[list[str], Intervals, dict[str, Array]]:
        """The quantities that all the runs share, their central intervals and their errors of each kind."""
        own, runs = self.comparison, [each.result for each in self.variations.values()]
        names = [name for name in own.names if is_pdf(name) or all(name in run.names for run in runs)]
        central = own.intervals[own.reference].select([own.names.index(name) for name in names])
        return names, central, variation_errors(own.result, self.variations, names, central)

    @cached_property
    def shortfall(self) -> tuple[float, float]:
        """The median factor by which the envelope is narrower than the Hessian error: found, and expected."""
        found = self.comparison.intervals
        share = np.nanmedian(found["hessian"].in_widths(found["envelope"].half_width))
        return 1 / share if share else np.inf, median_shortfall(
            len(self.comparison.result.names), CONTOUR_POINTS
        )

    def as_json(self) -> dict[str, Any]:
        own = self.comparison
        found: dict[str, Any] = {
            "converged": own.result.verdict.converged,
            "methods": {method: self._method_json(each) for method, each in own.intervals.items()},
            "disagreements": [each._asdict() for each in self.disagreements],
            "chain_tolerance": own.chain_tolerance and own.chain_tolerance._asdict(),
            "replica_check": self.replica_check and {"aspects": ASPECTS, **self.replica_check._asdict()},
            "normalisation_example": self.averages,
        }
        if own.fit and self.profiles:
            columns = vars(self.profiles).items()
            found |= {
                "tolerance": own.tolerance,
                "eigenvectors": eigenvectors(own.fit.covariance),
                "steps": {method: vars(steps) for method, steps in own.steps.items()},
                "profiles": {
                    name: {key: rows[at] for key, rows in columns} for at, name in enumerate(own.chosen)
                },
                "envelope_shortfall": dict(zip(("found", "expected"), self.shortfall, strict=True)),
            }
        if self.variations:
            names, central, errors = self.varied
            found["variations"] = {
                name: {"kind": each.kind, "settings": each.settings} for name, each in self.variations.items()
            }
            found["bands"] = {
                name: {"centre": central.centre[at]}
                | {kind: {"down": down[at], "up": up[at]} for kind, (down, up) in errors.items()}
                for at, name in enumerate(names)
            }
        return found

    def _method_json(self, found: Intervals) -> dict[str, Any]:
        keys = ("centre", "lower", "lower_95", "upper", "upper_95")
        columns = np.vstack([found.centre, found.lower, found.upper]).T
        entry: dict[str, Any] = {"sound": found.sound, "parameters": {}, "quantities": {}}
        for name, values in zip(self.comparison.names, columns, strict=True):
            group = "parameters" if name in self.comparison.parameters else "quantities"
            entry[group][name] = dict(zip(keys, values, strict=True))
        return entry
