"""Posterior predictive p-values that print as a table."""

from dataclasses import asdict
from typing import Any

from mcmcpdf.api.printing import Printable
from mcmcpdf.output.table import Table
from mcmcpdf.studies import agreement
from mcmcpdf.studies.ensemble import Ensemble
from mcmcpdf.studies.result import require_fit


class PrintableCheck(Printable, agreement.PredictiveCheck):
    """`p_value` for all data, and `sets` by their names."""

    def _keys(self) -> dict[str, Any]:
        return asdict(self)

    def _text(self) -> str:
        rows = [(name, f"{value:.3g}") for name, value in [*self.sets.items(), ("all data", self.p_value)]]
        return str(Table("Posterior predictive check", ("data set", "p-value"), rows))


def predictive_check(ensemble: Ensemble) -> PrintableCheck:
    """How often data simulated from a run, or from any ensemble, have a larger χ² than the real ones."""
    require_fit(ensemble, "predictive_check")
    return PrintableCheck(**vars(agreement.predictive_check(ensemble)))
