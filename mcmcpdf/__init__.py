"""Parton distribution functions with Bayesian uncertainties, by Hamiltonian Monte Carlo."""

import importlib
from typing import TYPE_CHECKING, Any

from mcmcpdf.errors import InputError

if TYPE_CHECKING:
    from mcmcpdf.analysis import estimate, interval
    from mcmcpdf.model.closure import closure
    from mcmcpdf.model.closure_plan import Plan
    from mcmcpdf.model.posterior import Posterior
    from mcmcpdf.model.pseudo_data import Fault
    from mcmcpdf.output.comparison.methods import Comparison
    from mcmcpdf.output.ensemble import Ensemble
    from mcmcpdf.output.lhapdf.reader import LhapdfSet
    from mcmcpdf.output.result import Result, load
    from mcmcpdf.output.reweighting import reweight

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
    "Comparison": "output.comparison.methods",
    "Ensemble": "output.ensemble",
    "Fault": "model.pseudo_data",
    "LhapdfSet": "output.lhapdf.reader",
    "Plan": "model.closure_plan",
    "Posterior": "model.posterior",
    "Result": "output.result",
    "closure": "model.closure",
    "estimate": "analysis",
    "interval": "analysis",
    "load": "output.result",
    "reweight": "output.reweighting",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mcmcpdf' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mcmcpdf.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
