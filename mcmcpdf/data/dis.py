"""Deep-inelastic observables and their kinematics, whatever the file format."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.data import Nucleus, SetSettings
from mcmcpdf.data.dataset import DataSet, DisProcess
from mcmcpdf.errors import InputError

PROTON_MASS = 0.938272  # GeV

_CHARGES = {None: 0, "e+-": 0, "e+": 1, "mu+": 1, "nu": 1, "e-": -1, "mu-": -1, "nubar": -1}


def process_from_card(path: Path, settings: SetSettings) -> DisProcess:
    """The process that the card's `observable`, `current`, `lepton` and so on describe."""
    neutrino = settings.lepton in ("nu", "nubar")
    current = settings.current or ("CC" if neutrino else None)
    needs_lepton = current != "NC" or settings.observable not in ("F2", "FL")
    if not settings.observable or not current or (needs_lepton and not settings.lepton):
        raise InputError(
            f"{path}: say in the card what this set measures, with observable (such as reduced, "
            "differential, F2 or FL), current (NC or CC) and lepton (e+, e-, mu+, mu-, nu or nubar), or "
            "with grids"
        )
    process = DisProcess(
        current,
        settings.observable,
        _CHARGES[settings.lepton],
        flavour=settings.flavour or ("charm" if settings.observable == "dimuon" else "all"),
        neutrino=neutrino,
        polarisation=settings.polarisation or 0.0,
    )
    target = settings.target or "proton"
    process = (
        on_nucleus(process, target.Z, target.A)
        if isinstance(target, Nucleus)
        else replace(process, target=target)
    )
    check_process(path, process)
    return process


def on_nucleus(process: DisProcess, protons: float, nucleons: float) -> DisProcess:
    """The process on a target with this Z and A. Protons and deuterons keep their names."""
    if (protons, nucleons) in ((1, 1), (1, 2)):
        return replace(process, target="proton" if nucleons == 1 else "deuteron")
    return replace(process, target="nucleus", nucleus=(float(protons), float(nucleons)))


def check_process(path: Path, process: DisProcess) -> None:
    """Refuse a description that no measurement fits."""
    is_neutrinos_own = process.quantity in ("per_energy", "dimuon")
    faults = {
        "neutral currents of neutrinos are not implemented": process.neutrino and process.current == "NC",
        "a neutrino beam takes no polarisation": process.neutrino and process.polarisation,
        f"the observable {process.quantity} needs a neutrino beam": is_neutrinos_own and not process.neutrino,
        "the observable dimuon has the flavour charm": process.quantity == "dimuon"
        and process.flavour != "charm",
        "the polarisation must lie between -1 and 1": abs(process.polarisation) > 1,
        "a charged current or a polarised beam needs the lepton's charge": not process.lepton_charge
        and (process.current == "CC" or process.polarisation),
        "a lepton that is wholly of this hand has no charged current; is the polarisation's sign right?": (
            process.current == "CC" and process.lepton_charge * process.polarisation == -1
        ),
    }
    for cause, found in faults.items():
        if found:
            raise InputError(f"{path}: {cause}")


def dis_kinematics(
    path: Path, process: DisProcess, variables: dict[str, Array], sqrt_s: float | Array | None = None
) -> dict[str, Array]:
    """x, Q² and y, where y is the file's own or else Q² / (x s)."""
    for name in ("x", "q2"):
        if name not in variables:
            raise InputError(f"{path}: the kinematic variable {name.replace('q', 'Q')} is missing")
    x, q2, y = variables["x"], variables["q2"], variables.get("y")
    if y is None and sqrt_s is not None:
        with np.errstate(all="ignore"):  # check_range names such points
            y = q2 / (x * np.square(sqrt_s))
    if y is None and process.is_cross_section:
        raise InputError(f"{path}: a cross section needs the inelasticity y, or the energy sqrt_s")
    # Some F2 files fill the unused y with zeros.
    if y is None or not (process.is_cross_section or y.any()):
        return {"x": x, "q2": q2}
    return {"x": x, "q2": q2, "y": y}


def w_squared(x: Array, q2: Array) -> Array:
    """The squared mass of the hadronic final state, m_p² + Q² (1 - x) / x."""
    with np.errstate(over="ignore"):
        return PROTON_MASS**2 + q2 * (1 - x) / x


def check_range(origin: str, data_set: DataSet, process: DisProcess) -> None:
    """Refuse a point whose x, Q² or y is not physical."""
    x, q2 = data_set.kinematics["x"], data_set.kinematics["q2"]
    rules = [("x", "between 0 and 1", (x > 0) & (x < 1)), ("q2", "positive", q2 > 0)]
    if process.is_cross_section:
        y = data_set.kinematics["y"]
        rules.append(("y", "above 0 and at most 1", (y > 0) & (y <= 1)))
    for name, rule, obeyed in rules:
        for point in np.flatnonzero(~obeyed)[:1]:
            value = data_set.kinematics[name][point]
            raise InputError(
                f"{origin}, point {data_set.rows[point] + 1}: {name} is {value:g}, but must be {rule}"
            )
