"""The contents of a set that is about to be written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from mcmcpdf.arrays import Array

Kind: TypeAlias = Literal["posterior", "replicas", "hessian", "compact"]


class Subgrid(NamedTuple):
    """x f between two thresholds."""

    x: Array
    q: Array  # GeV
    flavours: Sequence[int]
    values: Array  # (x, q, flavour)


class MemberTable(NamedTuple):
    """One member, with the keys in which it differs from its set."""

    number: int
    keys: dict[str, Any]
    subgrids: list[Subgrid]


@dataclass(frozen=True)
class SetTables:
    """`members` may be computed as they are read, in any order, and only once."""

    info: dict[str, Any]  # the keys of the .info file, but for those that describe it in words
    members: Iterable[MemberTable]
    imposed: frozenset[str] = frozenset()  # the sum rules that the fit imposed: momentum, or a quark's
