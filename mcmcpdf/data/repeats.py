"""Recognising a measurement that a card would count twice, whatever its format, observable or unit.

Two measurements of one thing differ by their errors. Two copies of one measurement differ by their rounding.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.data.dataset import DataSet, DisProcess, GridProcess
from mcmcpdf.data.dis import PROTON_MASS
from mcmcpdf.data.reading import Entry
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

_CELL = 0.02  # points are at one place if ln x and ln Q² fall in one cell of this size
_Y_TOLERANCE = 0.03  # and if y agrees as well as this: HERA's beam energies lie at least 12% apart
_MOST_PARTNERS = 8  # of a point at its place, which bounds the time
_EXACT = 1e-9
_CLOSE = 0.2  # in errors; independent measurements come this close at one point in nine
_BY_CHANCE = 2e-3  # how unlikely the agreement of two sets must be, were they independent
_SAME_ERROR = 0.01  # how well two forms of one measurement agree in a relative error
_CONVENTIONS = 0.01  # how far the constants below may be from those that an experiment used

_HERA_I = re.compile(r"HERA-I H1-ZEUS combined")
_HERA_I_AND_II = re.compile(r"HERA1\+2 |HERA_[NC]C_\d+GEV_E[PM]-")

# Only to bring cross sections to one form, so the card's own values do not matter.
_PICOBARN_GEV2, _G_FERMI, _M_W, _ALPHA = 0.3893793e9, 1.16638e-5, 80.385, 1 / 137.036


@dataclass(frozen=True, eq=False)
class _Points:
    """A set in a form that does not depend on its observable."""

    index: int  # in the card
    data_set: DataSet
    places: Array  # equal integers for points at one place
    distinct_places: frozenset[int]
    values: Array
    errors: Array  # relative, and uncorrelated if there are such


def refuse_repeated_names(entries: Sequence[Entry]) -> None:
    """Tables and plots tell sets apart by their names."""
    for name, count in Counter(entry.data_set.name for entry in entries).items():
        if count > 1:
            raise InputError(
                f"data.sets: {count} sets are called {quoted(name)}; list each once, under its own name"
            )


def refuse_repeats(entries: Sequence[Entry]) -> None:
    """Refuse rows that one set repeats, and two sets that hold the same measurement."""
    by_kind: dict[Hashable, list[_Points]] = defaultdict(list)
    for index, entry in enumerate(entries):
        _refuse_repeated_rows(index, entry.data_set)
        by_kind[_kind(entry.data_set.process)].append(_points(index, entry.data_set))
    for first, second in (pair for alike in by_kind.values() for pair in combinations(alike, 2)):
        if not _beams_agree(first.data_set.process, second.data_set.process):
            continue
        if _are_two_forms(entries[first.index], entries[second.index]) or _combination_holds(first, second):
            raise InputError(
                f"data.sets: {first.data_set.name} and {second.data_set.name} are two forms of one "
                "measurement, which would count it twice; keep one of them"
            )
        if rows := _repeated_rows(first, second):
            raise InputError(
                f"data.sets[{second.index}] ({second.data_set.name}) repeats the points of "
                f"data.sets[{first.index}] ({first.data_set.name}), which would count them twice. Remove "
                f"one, or drop the repeats with {_as_exclude(rows)}"
            )


def _as_exclude(rows: list[int]) -> str:
    runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1)
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"exclude: [{', '.join(ranges[:20] + ['...'] * (len(ranges) > 20))}]"


def _refuse_repeated_rows(index: int, data_set: DataSet) -> None:
    """A grid's bins are distinct by their position, so only deep-inelastic points can repeat."""
    if isinstance(data_set.process, GridProcess):
        return
    table = np.column_stack([*data_set.kinematics.values(), data_set.values, data_set.diagonal_variance])
    first: dict[tuple[float, ...], int] = {}
    pairs = [
        (first.setdefault(tuple(row), at), at)
        for row, at in zip(table.tolist(), data_set.rows.tolist(), strict=True)
    ]
    if repeats := [(earlier, row) for earlier, row in pairs if earlier != row]:
        named = ", ".join(f"{row + 1} repeats {earlier + 1}" for earlier, row in repeats[:5])
        raise InputError(
            f"data.sets[{index}] ({data_set.name}): row {named}{', and more' * (len(repeats) > 5)}, which "
            "would count them twice. Delete the repeats, or drop them with "
            f"{_as_exclude([row for _, row in repeats])}"
        )


def _kind(process: DisProcess | GridProcess) -> Hashable:
    """What two forms of one measurement share. A normalised distribution keeps its numerator."""
    if isinstance(process, GridProcess):
        return tuple(grid.digest or grid.name for grid in process.operands[0])
    # F₂ is extracted from the cross section, but F_L and xF₃ need further measurements.
    part = process.quantity if process.quantity in ("FL", "xF3") else ""
    is_ratio = process.target == "deuteron/proton"
    return (
        process.current,
        process.neutrino,
        process.flavour,
        part,
        is_ratio,
        round(process.proton_fraction, 1),
    )


def _beams_agree(first: DisProcess | GridProcess, second: DisProcess | GridProcess) -> bool:
    if not (isinstance(first, DisProcess) and isinstance(second, DisProcess)):
        return True
    charge_matters = first.current == "CC" or (first.is_cross_section and second.is_cross_section)
    opposite = charge_matters and first.lepton_charge * second.lepton_charge < 0
    return not opposite and abs(first.polarisation - second.polarisation) < 0.05


def _points(index: int, data_set: DataSet) -> _Points:
    process, values = data_set.process, data_set.values
    variance = data_set.diagonal_variance
    variance = np.where(variance > 0, variance, (data_set.correlated**2).sum(axis=1))
    if isinstance(process, GridProcess):
        places = data_set.rows
    else:
        in_x, in_q2 = (np.rint(np.log(data_set.kinematics[name]) / _CELL).astype(int) for name in ("x", "q2"))
        places = (in_x << 24) + in_q2
    with np.errstate(all="ignore"):  # a value of zero then agrees with nothing
        errors = np.sqrt(variance) / np.abs(values)
        values = (
            values / _per_reduced(process, data_set.kinematics) if isinstance(process, DisProcess) else values
        )
    return _Points(index, data_set, places, frozenset(places.tolist()), values, errors)


def _per_reduced(process: DisProcess, kinematics: dict[str, Array]) -> Array | float:
    """The process's quantity over σ_r, up to powers of ten (H1 and ZEUS, arXiv:1506.06042, section 2)."""
    if process.quantity == "reduced" or not process.is_cross_section:
        return 1.0
    x, q2, y = (kinematics[name] for name in ("x", "q2", "y"))
    propagator = (1 + q2 / _M_W**2) ** -2
    if process.current == "NC":
        in_x_q2 = 2 * np.pi * _ALPHA**2 * (1 + (1 - y) ** 2) / (x * q2**2)
    else:
        # Every neutrino has the hand that interacts, but only half of a beam of charged leptons.
        in_x_q2 = (1 + process.neutrino) * _G_FERMI**2 * propagator / (2 * np.pi * x)
    per_energy = in_x_q2 * 2 * PROTON_MASS * x
    return {
        "differential": _PICOBARN_GEV2 * in_x_q2,
        "differential_xy": _PICOBARN_GEV2 * in_x_q2 * q2 / y,
        "per_energy": _PICOBARN_GEV2 * per_energy,
        "dimuon": per_energy * np.pi / (_G_FERMI**2 * PROTON_MASS),
    }[process.quantity]


def _partners(first: _Points, second: _Points) -> tuple[Array, Array]:
    """The indices, in each set, of the pairs of points that lie at one place."""
    order = np.argsort(first.places, kind="stable")
    start, stop = np.searchsorted(first.places[order], [second.places, second.places + 1])
    in_second, rank = np.nonzero(np.arange(_MOST_PARTNERS) < (stop - start)[:, None])
    in_first = order[start[in_second] + rank]
    one, other = first.data_set, second.data_set
    if isinstance(one.process, DisProcess) and "y" in one.kinematics and "y" in other.kinematics:
        near = np.isclose(one.kinematics["y"][in_first], other.kinematics["y"][in_second], _Y_TOLERANCE, 1e-4)
        return in_first[near], in_second[near]
    return in_first, in_second


def _repeated_rows(first: _Points, second: _Points) -> list[int]:
    """The rows of the second set that repeat the first's, if that is beyond doubt."""
    if first.distinct_places.isdisjoint(second.distinct_places):
        return []
    ours, theirs = _partners(first, second)
    one, other = first.data_set.process, second.data_set.process
    with np.errstate(all="ignore"):
        ratios = second.values[theirs] / first.values[ours]
        error_ratios = second.errors[theirs] / first.errors[ours]
    usable = np.isfinite(ratios) & (ratios > 0)
    if not usable.any():
        return []
    ours, theirs, ratios, error_ratios = ours[usable], theirs[usable], ratios[usable], error_ratios[usable]
    is_converted = _form(one) != _form(other)
    unit = 10 ** np.rint(np.log10(typical := np.median(ratios)))
    # A conversion has constants of its own, and a normalised distribution has its total.
    fits_scale = is_converted and (isinstance(one, GridProcess) or abs(typical / unit - 1) < _CONVENTIONS)
    differences = np.abs(ratios / (typical if fits_scale and len(ratios) > 1 else unit) - 1)
    pulls = differences / np.maximum(first.errors[ours], second.errors[theirs])

    # Most of the smaller set must agree, or else a part of it that chance cannot explain.
    needed = min(len(first.values), len(second.values)) // 2 + 1
    same_error = np.abs(error_ratios - 1) < _SAME_ERROR
    if _is_no_chance(np.sort(pulls)[int(fits_scale) :], needed):
        repeated = pulls < _CLOSE
    elif is_converted and isinstance(one, DisProcess) and same_error.sum() >= max(needed, 3):
        repeated = (
            same_error  # the conversion was not ours, as with a running α, but left relative errors alone
        )
    else:
        repeated = (differences < _EXACT) & (np.abs(error_ratios - 1) < _EXACT)
    return np.unique(second.data_set.rows[theirs[repeated]]).tolist()


def _form(process: DisProcess | GridProcess) -> str:
    return process.quantity if isinstance(process, DisProcess) else process.operation


def _is_no_chance(pulls: Array, count: int) -> bool:
    """Whether independent measurements would hardly have `count` of these sorted pulls so small.

    A difference of two unit normal numbers is within t of zero with a probability below t / √π, so that of
    k among n is below C(n, k) (t / √π)^k.
    """
    if count > len(pulls) or pulls[count - 1] >= _CLOSE:
        return False
    ways = math.lgamma(len(pulls) + 1) - math.lgamma(count + 1) - math.lgamma(len(pulls) - count + 1)
    return ways + count * math.log(pulls[count - 1] / math.sqrt(math.pi) + 1e-300) < math.log(_BY_CHANCE)


def _are_two_forms(first: Entry, second: Entry) -> bool:
    """Rebinned or corrected forms share no points, so they are known by their names.

    A commondata set holds all of its experiment's points on its target. So do the files of any other format,
    between them.
    """
    names = sorted(entry.data_set.name for entry in (first, second))
    if first.format == second.format == "commondata":
        same_folder = names[0].rpartition("_")[0] == names[1].rpartition("_")[0]
        return same_folder and names[0] != names[1] and any(name.endswith("-HEPDATA") for name in names)
    return bool(first.experiment) and first.experiment == second.experiment and first.format != second.format


def _combination_holds(first: _Points, second: _Points) -> bool:
    """HERA's final combination includes its first, though with more data its values differ."""
    names = [first.data_set.name, second.data_set.name]
    is_pair = any(_HERA_I.search(one) and _HERA_I_AND_II.match(other) for one, other in (names, names[::-1]))
    return is_pair and len(_partners(first, second)[0]) > 0
