"""Massive neutral-current coefficient functions, tabulated once from LeProHQ.

Hekhorn and Stratmann, arXiv:1805.09026; unpolarised, they are those of Laenen, Riemersma, Smith and van Neerven.
The variables are ξ = Q²/m² and η = s/4m² - 1.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import version
from types import ModuleType
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.cache import cached

_LOG_XI = np.linspace(-4.6, 14.0, 48)
# The functions level off at both ends.
_LOG_ETA = np.linspace(-11.0, 19.0, 86)
_PARITY_EVEN = [(projection, coupling) for projection in ("F2", "FL") for coupling in ("VV", "AA")]
_LIGHT = [("F2", "VV"), ("FL", "VV"), ("xF3", "VA")]
# Below this, z C(z) of a struck light quark is negligible, and its formula loses all digits.
_SMALLEST_Z = 1e-6


def _library() -> ModuleType:
    """LeProHQ as plain Python: compiling it takes several times as long as filling the tables."""
    config: Any = import_module("numba").config
    previous, config.DISABLE_JIT = config.DISABLE_JIT, True
    try:
        return import_module("LeProHQ")
    finally:
        config.DISABLE_JIT = previous


def _tabulate(order: int) -> Array:
    library = _library()

    def first_order(xi: float, eta: float) -> list[float]:
        return [library.cg0(*kind, xi, eta) for kind in _PARITY_EVEN]

    def second_order(xi: float, eta: float) -> list[float]:
        # The barred functions move the scale from m to Q.
        pairs = [(library.cg1, library.cgBar1), (library.cq1, library.cqBarF1)]
        heavy = [
            c(*kind, xi, eta) + np.log(xi) * bar(*kind, xi, eta) for c, bar in pairs for kind in _PARITY_EVEN
        ]
        z = xi / (xi + 4 + 4 * eta)
        return heavy + [(1 - z) * library.dq1(*kind, xi, eta) if z > _SMALLEST_Z else 0.0 for kind in _LIGHT]

    functions = first_order if order == 1 else second_order
    table = np.array([[functions(xi, eta) for eta in np.exp(_LOG_ETA)] for xi in np.exp(_LOG_XI)])
    return table * np.exp(_LOG_XI)[:, None, None] / np.pi * (4 * np.pi) ** (2 * order - 2)


@cache
def coefficient_table(order: int) -> Callable[[Array, Array], Array]:
    """z C(z) at order aᵒʳᵈᵉʳ as a function of ln ξ and ln η, with the functions on a new last axis.

    The gluon's come first: F₂ and F_L, each for vector and axial couplings. At second order the singlet's follow,
    and then (1 - z) times those of a struck light quark in F₂, F_L and xF₃.
    """
    from scipy.interpolate import NdBSpline, make_interp_spline

    table = cached("massive", (order, version("LeProHQ")), lambda: _tabulate(order))
    along_eta = make_interp_spline(_LOG_ETA, table, axis=1)
    along_both = make_interp_spline(_LOG_XI, along_eta.c, axis=1)
    spline = NdBSpline((along_both.t, along_eta.t), along_both.c, 3)

    def evaluate(log_xi: Array, log_eta: Array) -> Array:
        return spline(np.stack(np.broadcast_arrays(log_xi, log_eta.clip(_LOG_ETA[0], _LOG_ETA[-1])), axis=-1))

    return evaluate


def virtual_correction(xi: Array) -> Array:
    """The heavy loop's δ(1 - z) term in F₂ and xF₃ at order a², which Adler's sum rule fixes."""
    from scipy.interpolate import CubicSpline

    def tabulate() -> Array:
        return np.array([_library().Adler("F2", "VV", value) for value in np.exp(_LOG_XI)])

    return -CubicSpline(_LOG_XI, cached("adler", version("LeProHQ"), tabulate))(np.log(xi))
