"""Deep-inelastic observables and their kinematics, whatever the file format."""

from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.data import SetSettings
from mcmcpdf.data.dataset import DataSet, DisProcess
from mcmcpdf.errors import InputError

PROTON_MASS = 0.938272  # GeV


def process_from_card(path: Path, settings: SetSettings) -> DisProcess:
    needs_lepton = (settings.observable, settings.current) != ("F2", "NC")
    if not settings.observable or not settings.current or (needs_lepton and not settings.lepton):
        raise InputError(
            f"{path}: say in the card what this set measures, with observable (reduced, differential or F2), "
            "current (NC or CC) and lepton (e+, e-, mu+ or mu-), or with grids"
        )
    charge = 0 if not settings.lepton else 1 if settings.lepton.endswith("+") else -1
    return DisProcess(
        settings.current, settings.observable, charge, settings.target or "proton", settings.flavour or "all"
    )


def dis_kinematics(
    path: Path, process: DisProcess, variables: dict[str, Array], sqrt_s: float | None = None
) -> dict[str, Array]:
    """x, Q² and y, where y is the file's own or else Q² / (x s)."""
    for name in ("x", "q2"):
        if name not in variables:
            raise InputError(f"{path}: the kinematic variable {name.replace('q', 'Q')} is missing")
    x, q2, y = variables["x"], variables["q2"], variables.get("y")
    if y is None and sqrt_s is not None:
        with np.errstate(all="ignore"):  # check_range names such points
            y = q2 / (x * np.square(sqrt_s))
    if y is None and process.quantity != "F2":
        raise InputError(f"{path}: a cross section needs the inelasticity y, or the energy sqrt_s")
    # Some F2 files fill the unused y with zeros.
    return (
        {"x": x, "q2": q2}
        if y is None or (process.quantity == "F2" and not y.any())
        else {"x": x, "q2": q2, "y": y}
    )


def w_squared(x: Array, q2: Array) -> Array:
    """The squared mass of the hadronic final state, m_p² + Q² (1 - x) / x."""
    with np.errstate(over="ignore"):
        return PROTON_MASS**2 + q2 * (1 - x) / x


def check_range(origin: str, data_set: DataSet, process: DisProcess) -> None:
    x, q2 = data_set.kinematics["x"], data_set.kinematics["q2"]
    rules = [("x", "between 0 and 1", (x > 0) & (x < 1)), ("q2", "positive", q2 > 0)]
    if process.quantity != "F2":
        y = data_set.kinematics["y"]
        rules.append(("y", "above 0 and at most 1", (y > 0) & (y <= 1)))
    for name, rule, obeyed in rules:
        for point in np.flatnonzero(~obeyed)[:1]:
            value = data_set.kinematics[name][point]
            raise InputError(
                f"{origin}, point {data_set.rows[point] + 1}: {name} is {value:g}, but must be {rule}"
            )
