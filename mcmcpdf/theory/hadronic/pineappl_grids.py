"""The contents of PineAPPL grids (Carrazza, Nocera, Schwan, Zaro, arXiv:2008.12789), as plain arrays."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.theory import ORDERS, TheorySettings
from mcmcpdf.data.dataset import GridFile
from mcmcpdf.errors import InputError
from mcmcpdf.theory.hadronic.fk_tables import check_fk_table, is_fk_table
from mcmcpdf.theory.limits import DATA_Q2_RANGE, Q2_MAX, X_MIN

PARTONS = tuple(range(-6, 7))  # PDG ids, with 0 for the gluon

_PROTON, _GLUON, _PHOTON = 2212, 21, 22
_ORDER_NAMES = {loops: name for name, loops in ORDERS.items()}


@dataclass(frozen=True)
class Term:
    """Σ_k α_s(μ_R)^powers[k] luminosities[k, a, b] weights[k, i, j] xf_a(x1[i], μ_F) xf_b(x2[j], μ_F)."""

    renormalisation_q2: float
    factorisation_q2: float
    x1: Array
    x2: Array
    powers: Array
    luminosities: Array
    weights: Array
    # For the leading order of a grid without scale logarithms: ln ξ_R² and ln ξ_F², to derive them from.
    missing_logs: tuple[float, float]


class PartonicGrid:
    """One file, checked against the card's theory and reduced to the card's order."""

    def __init__(self, file: GridFile, settings: TheorySettings) -> None:
        import pineappl

        self._file, self._grid = file, _read(file.path)
        self._check_beams()
        self._grid.rotate_pid_basis(pineappl.pids.PidBasis.Pdg)
        self.bins: int = self._grid.bins()
        if len(file.factors) not in (1, self.bins):
            raise InputError(f"{file.path}: {len(file.factors)} K-factors for {self.bins} bins")
        self._factors = file.factors / self._grid.bin_normalizations()
        self._luminosities = np.array([self._luminosity(channel) for channel in self._grid.channels()])

        orders = self._grid.orders()
        wanted = pineappl.boc.Order.create_mask(orders, settings.loops, 0, True)
        self._orders = {index: orders[index].as_tuple() for index in np.flatnonzero(wanted).tolist()}
        if not self._orders:
            raise InputError(f"{file.path}: the grid is empty")
        self._leading_power = min(order[0] for order in self._orders.values())
        self._ratios = (settings.renormalisation_scale**2, settings.factorisation_scale**2)
        self._missing_logs = (0.0, 0.0)
        self._q2_min = 0.0 if self._is_fk_table else DATA_Q2_RANGE[0]
        if self._is_fk_table:
            check_fk_table(file.path, self._grid, settings)
            self._ratios = (1.0, 1.0)
        else:
            self._check_theory(settings)

    def terms(self, bin_index: int) -> Iterator[Term]:
        """The bin's subgrids, merged where they have the same nodes, without the nodes that are unused."""
        merged = defaultdict(list)
        logs = [math.log(ratio) for ratio in self._ratios]
        for index, (power, _, renormalisation, factorisation, fragmentation) in self._orders.items():
            factor = self._factors[bin_index] * logs[0] ** renormalisation * logs[1] ** factorisation
            missing_logs = self._missing_logs if power == self._leading_power else (0.0, 0.0)
            for channel in range(len(self._luminosities) if factor and not fragmentation else 0):
                subgrid = self._grid.subgrid(index, bin_index, channel)
                if subgrid.is_empty():
                    continue
                scales, x1, x2 = subgrid.node_values
                for q2, weights in zip(scales, subgrid.to_array(subgrid.shape), strict=True):
                    if weights.any():
                        merged[q2, tuple(x1), tuple(x2), missing_logs].append(
                            (power, channel, factor * weights)
                        )
        for (q2, x1, x2, missing_logs), entries in merged.items():
            powers, channels, weights = map(np.array, zip(*entries, strict=True))
            if not np.isfinite(weights).all():
                raise InputError(f"{self._file.path}: bin {bin_index + 1} has weights that are not finite")
            rows, columns = weights.any(axis=(0, 2)), weights.any(axis=(0, 1))
            x1, x2 = np.array(x1)[rows], np.array(x2)[columns]
            weights = weights[:, rows][:, :, columns] / np.outer(x1, x2)
            scales = (q2 * self._ratios[0], q2 * self._ratios[1])
            if min(x1.min(), x2.min()) < X_MIN or not self._q2_min <= min(scales) <= max(scales) <= Q2_MAX:
                raise InputError(
                    f"{self._file.path}: bin {bin_index + 1} leaves the theory's range, x from {X_MIN:g} and "
                    f"scales from {self._q2_min:g} to {Q2_MAX:g} GeV²; cut it away"
                )
            yield Term(*scales, x1, x2, powers, self._luminosities[channels], weights, missing_logs)

    def _check_beams(self) -> None:
        beams = self._grid.convolutions
        if len(beams) != 2 or any(
            abs(beam.pid) != _PROTON or beam.convolution_types.polarized or beam.convolution_types.time_like
            for beam in beams
        ):
            raise InputError(
                f"{self._file.path}: only grids for two unpolarised protons or antiprotons are implemented"
            )
        if [(type(axis).__name__, axis[0]) for axis in self._grid.kinematics] != [
            ("Scale", 0),
            ("X", 0),
            ("X", 1),
        ]:
            raise InputError(f"{self._file.path}: only grids in one scale, x1 and x2 are implemented")
        # Asked before the flavour basis is rotated, which would hide it.
        self._is_fk_table = is_fk_table(self._grid)

    def _luminosity(self, channel: list[tuple[list[int], float]]) -> Array:
        """Partons of an antiproton are conjugated. The photon's PDF is zero."""
        matrix = np.zeros((len(PARTONS), len(PARTONS)))
        signs = [1 if beam.pid > 0 else -1 for beam in self._grid.convolutions]
        for pids, factor in channel:
            if _PHOTON in pids:
                continue
            partons = [0 if pid == _GLUON else sign * pid for pid, sign in zip(pids, signs, strict=True)]
            if not set(partons) <= set(PARTONS):
                raise InputError(f"{self._file.path}: the partons {pids} are not quarks, gluons or photons")
            matrix[PARTONS.index(partons[0]), PARTONS.index(partons[1])] += factor
        return matrix

    def _check_theory(self, settings: TheorySettings) -> None:
        path, orders = self._file.path, self._orders.values()
        loops = 1 + max(power for power, _, *logs in orders if not any(logs)) - self._leading_power
        if loops < settings.loops and not self._file.has_k_factors:
            raise InputError(
                f"{path}: the grid is {_ORDER_NAMES[loops]}, but theory.order is {settings.order}; "
                "give the set its k_factors, or write k_factors: 1 to accept the lower order"
            )
        used = self._luminosities.any(axis=(0, 1)) | self._luminosities.any(axis=(0, 2))
        flavours = np.abs(PARTONS)[used].max(initial=0)
        if settings.fixed_flavours and flavours > settings.fixed_flavours:
            raise InputError(f"{path}: the grid has {flavours} quark flavours, which {settings.scheme} lacks")
        if loops > 1:
            stored = [any(order[place] for order in orders) for place in (2, 3)]
            logs = [0.0 if has else math.log(ratio) for has, ratio in zip(stored, self._ratios, strict=True)]
            if loops > 2 and any(logs):
                raise InputError(
                    f"{path}: an NNLO grid without scale logarithms needs both scale factors to be 1"
                )
            self._missing_logs = (logs[0], logs[1])


def _read(path: str) -> Any:
    """PineAPPL answers a damaged file with a Rust panic, which prints a trace and is no `Exception`."""
    from pineappl.grid import Grid

    standard_error = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        return Grid.read(path)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit):
            raise
        raise InputError(f"{path}: not a PineAPPL grid, or damaged") from None
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
