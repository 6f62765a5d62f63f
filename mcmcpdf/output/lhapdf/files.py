"""The text of an LHAPDF6 member file, in the lhagrid1 format."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from mcmcpdf.arrays import Array

MAX_MEMBERS = 10_000  # file names have four digits


class Subgrid(NamedTuple):
    """x f between two thresholds."""

    x: Array
    q: Array  # GeV
    flavours: Sequence[int]
    values: Array  # (x, q, flavour)


def member_path(folder: Path, member: int) -> Path:
    return folder / f"{folder.name}_{member:04d}.dat"


def info_path(folder: Path) -> Path:
    return folder / f"{folder.name}.info"


def header_text(entries: Mapping[str, Any]) -> bytes:
    """YAML with one line per key, which is all that LHAPDF's own parser reads."""
    lines = (
        yaml.safe_dump(
            {key: value}, default_flow_style=None if isinstance(value, list) else False, width=2**30
        )
        for key, value in entries.items()
    )
    return "".join(lines).encode()


def write_member(path: Path, header: Mapping[str, Any], subgrids: Sequence[Subgrid]) -> None:
    with path.open("wb") as file:
        file.write(header_text(header) + b"---\n")
        for x, q, flavours, values in subgrids:
            for knots in (x.tolist(), q.tolist(), flavours):
                file.write(" ".join(map(repr, knots)).encode() + b"\n")
            file.write(scientific_rows(values.reshape(-1, len(flavours))) + b"---\n")


def read_member(path: Path, q: float) -> Subgrid:
    """The subgrid that holds the scale q, which is the upper one at a threshold."""
    for block in reversed(re.split(r"\n---[ \t]*(?:\n|$)", "\n" + path.read_text(errors="replace"))[1:]):
        if block.strip():
            *knots, table = block.strip().split("\n", 3)
            x, scales, flavours = (np.array(line.split(), float) for line in knots)
            if scales[0] <= q <= scales[-1]:
                values = np.loadtxt(table.splitlines()).reshape(len(x), len(scales), len(flavours))
                return Subgrid(x, scales, [int(flavour) or 21 for flavour in flavours], values)
    raise ValueError(f"no subgrid holds Q = {q:.4g} GeV")


def scientific_rows(table: Array) -> bytes:
    """Rows of finite numbers below 1e99 as `% .7e` prints them, but from look-up tables: ten times faster."""
    sizes = np.abs(table)
    sizes[sizes < 1e-90] = 0
    exponents = np.floor(np.log10(np.where(sizes > 0, sizes * (1 + 5e-9), 1))).astype(np.intp) + 99
    powers, heads, tails, endings = _tables()
    head, tail = np.divmod(np.rint(sizes * powers[exponents]).astype(np.int32).clip(max=10**8 - 1), 10**4)
    words = np.empty(table.shape, [("head", "S6"), ("tail", "S4"), ("ending", "S4"), ("gap", "S1")])
    words["head"] = heads[head + 10**4 * (table < 0)]
    words["tail"], words["ending"], words["gap"] = tails[tail], endings[exponents], b" "
    words["gap"][:, -1] = b"\n"
    return words.tobytes()


@cache
def _tables() -> tuple[Array, Array, Array, Array]:
    return (
        10.0 ** (7 - np.arange(-99, 100)),
        np.array([b"%c%.3f" % (sign, digits / 1000) for sign in b" -" for digits in range(10**4)]),
        np.array([b"%04d" % digits for digits in range(10**4)]),
        np.array([b"e%+03d" % exponent for exponent in range(-99, 100)]),
    )
