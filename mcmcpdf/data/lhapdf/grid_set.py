"""The values of a set's members."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mcmcpdf.arrays import Array
from mcmcpdf.data.lhapdf.coupling import Coupling, read_coupling
from mcmcpdf.data.lhapdf.files import MAX_MEMBERS, Member, find_set, member_path, read_info, read_member
from mcmcpdf.data.lhapdf.interpolation import Table, table_key
from mcmcpdf.errors import InputError

PARTONS = (*range(-6, 0), 21, *range(1, 7))


class GridSet:
    """A set, by its folder or by its name in LHAPDF_DATA_PATH. Members are read when first needed.

    It serves all members; or only `member`, if that is given; or only member 0, if all others are absent.
    """

    def __init__(self, folder: str | PathLike[str], member: int | None = None) -> None:
        self.folder = find_set(folder)
        self.name, self.info = self.folder.name, read_info(self.folder)
        stated = self.info.number("NumMembers")
        if not (stated.is_integer() and 1 <= stated <= MAX_MEMBERS):
            raise InputError(f"{self.info.path}: NumMembers must be a whole number from 1 to {MAX_MEMBERS}")
        if member is not None and not 0 <= member < stated:
            raise InputError(f"{self.folder}: the set has members 0 to {stated - 1:.0f}, and no {member}")
        others = range(1, int(stated) if member is None else 0)
        has_others = any(member_path(self.folder, index).exists() for index in others)
        self.indices = [0, *others] if has_others else [member or 0]
        self.size = len(self.indices)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}: {self.size} member{'s' * (self.size > 1)}>"

    @property
    def files(self) -> list[Path]:
        """Those that are read."""
        return [self.info.path, *(member_path(self.folder, index) for index in self.indices)]

    @cached_property
    def members(self) -> list[Member]:
        """The served members' tables and keys."""
        members = [read_member(path, self.info) for path in self.files[1:]]
        if not set(members[0].flavours) & set(PARTONS):
            raise InputError(
                f"{self.folder}: the set holds no quarks or gluons, only the ids {list(members[0].flavours)}"
            )
        return members

    @cached_property
    def _tables(self) -> list[tuple[list[int], Table]]:
        groups = defaultdict(list)
        for row, member in enumerate(self.members):
            groups[table_key(member)].append(row)
        return [(rows, Table([self.members[row] for row in rows])) for rows in groups.values()]

    @cached_property
    def _couplings(self) -> tuple[list[Coupling], list[int]]:
        """The distinct couplings, and each member's position among them."""
        couplings: dict[str, Coupling] = {}
        keys = []
        for member in self.members:
            entries = member.metadata.entries.items()
            keys.append(repr([each for each in entries if each[0].startswith(("AlphaS", "M", "Threshold"))]))
            if keys[-1] not in couplings:
                couplings[keys[-1]] = read_coupling(member.metadata)
        positions = {key: position for position, key in enumerate(couplings)}
        return list(couplings.values()), [positions[key] for key in keys]

    def partons(self, ids: Sequence[int], x: ArrayLike, q2: ArrayLike) -> Array:
        """x f (member, id, ...) for PDG ids, zero for those that the set lacks. `x` and `q2` broadcast."""
        x, q2 = np.broadcast_arrays(np.asarray(x, dtype=float), _scales(q2))
        if not ((x > 0) & (x <= 1)).all():
            raise InputError("x must be above 0 and at most 1")
        values = np.zeros((x.size, self.size, len(ids)))
        for rows, table in self._tables:
            selection = np.equal.outer(table.flavours, [each or 21 for each in ids])
            values[:, rows] = table(x.ravel(), q2.ravel()) @ selection.astype(float)
        return np.moveaxis(values, 0, -1).reshape(self.size, len(ids), *x.shape)

    def alpha_s(self, q2: ArrayLike) -> Array:
        """Each member's strong coupling (member, ...) at Q² in GeV²."""
        q2, (couplings, positions) = _scales(q2), self._couplings
        values = np.array([coupling(q2.ravel()) for coupling in couplings])
        return values[positions].reshape(self.size, *q2.shape)


def _scales(q2: ArrayLike) -> Array:
    q2 = np.asarray(q2, dtype=float)
    if not ((q2 > 0) & np.isfinite(q2)).all():
        raise InputError("Q² must be positive")
    return q2
