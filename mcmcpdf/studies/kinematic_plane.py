"""Where in x and Q² the data probe the proton."""

from collections.abc import Iterable, Mapping

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.data.dataset import DataSet, DisProcess

# The names that NNPDF's commondata give the variables of a hadronic process, most telling first.
_MASSES = ("m_jj", "m_ttbar", "m_ll")
_SQUARED_MASSES = ("m2", "m_ll2", "m_z2", "m_w2", "m_v2")
_MOMENTA = ("pt", "et", "ptavg", "pt_t")
_RAPIDITIES = ("y", "abs_y", "eta", "abs_eta", "y_ttbar", "y_t", "yb")


def _first(kinematics: Mapping[str, Array], names: Iterable[str]) -> Array:
    return next((kinematics[name] for name in names if name in kinematics), np.zeros(1))


def probed(data: DataSet) -> tuple[Array, Array]:
    """x and Q² in GeV² of a set's points; none if its variables do not tell.

    A hadronic point has two, estimated at leading order: x = Q exp(±y) / √s, with Q the final state's energy.
    """
    kinematics = data.kinematics
    if isinstance(data.process, DisProcess) or {"x", "q2"} <= kinematics.keys():
        return kinematics["x"], kinematics["q2"]
    energy = _first(kinematics, _MASSES)
    if not energy.any():
        momentum = _first(kinematics, _MOMENTA)
        if "m_t2" in kinematics:
            energy = 2 * np.sqrt(kinematics["m_t2"] + momentum**2)
        else:
            energy = np.sqrt(_first(kinematics, _SQUARED_MASSES) + momentum**2) + momentum
    if not (energy.all() and _first(kinematics, ["sqrts"]).all()):
        return np.empty(0), np.empty(0)
    x = energy / kinematics["sqrts"] * np.exp(np.outer([-1, 1], _first(kinematics, _RAPIDITIES)))
    return x.clip(max=1).ravel(), np.broadcast_to(energy**2, x.shape).ravel()


def measured_range(sets: Iterable[DataSet]) -> tuple[float, float] | None:
    """The smallest and the largest x that the sets probe, if any tells."""
    x = np.concatenate([probed(each)[0] for each in sets])
    return (float(x.min()), float(x.max())) if len(x) else None
