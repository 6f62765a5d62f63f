"""Parton distribution functions with Bayesian uncertainties, by Hamiltonian Monte Carlo."""

import importlib
from typing import TYPE_CHECKING, Any

from mcmcpdf.errors import InputError

if TYPE_CHECKING:
    from mcmcpdf.analysis import estimate, interval
    from mcmcpdf.fitting.from_card import Posterior
    from mcmcpdf.studies.closure.experiments import closure
    from mcmcpdf.studies.closure.plan import Plan
    from mcmcpdf.studies.closure.pseudo_data import Fault
    from mcmcpdf.studies.ensemble import Ensemble
    from mcmcpdf.studies.loading import load
    from mcmcpdf.studies.methods.comparison import Comparison
    from mcmcpdf.studies.published.pdf_set import LhapdfSet
    from mcmcpdf.studies.result import Result
    from mcmcpdf.studies.reweighting import reweight

__all__ = [
    "Comparison",
    "Ensemble",
    "Fault",
    "InputError",
    "LhapdfSet",
    "Plan",
    "Posterior",
    "Result",
    "closure",
    "estimate",
    "interval",
    "load",
    "reweight",
]

# Imported on first use, so that commands start at once and can set the number of BLAS threads first.
_MODULES = {
    "Comparison": "studies.methods.comparison",
    "Ensemble": "studies.ensemble",
    "Fault": "studies.closure.pseudo_data",
    "LhapdfSet": "studies.published.pdf_set",
    "Plan": "studies.closure.plan",
    "Posterior": "fitting.from_card",
    "Result": "studies.result",
    "closure": "studies.closure.experiments",
    "estimate": "analysis",
    "interval": "analysis",
    "load": "studies.loading",
    "reweight": "studies.reweighting",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mcmcpdf' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mcmcpdf.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
