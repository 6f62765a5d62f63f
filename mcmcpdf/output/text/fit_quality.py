"""The goodness of fit, as `summary --json` takes it."""

from types import SimpleNamespace
from typing import Any

from mcmcpdf.studies.goodness import allowances as set_estimates
from mcmcpdf.studies.goodness import goodness_of_run

__all__ = ["quality", "set_estimates"]


def quality(result: Any) -> Any:
    return SimpleNamespace(_asdict=lambda: vars(goodness_of_run(result)))
