"""The text of an LHAPDF6 member file, in the lhagrid1 format."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from mcmcpdf.arrays import Array
from mcmcpdf.studies.export.tables import Subgrid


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
    """The header, and then each subgrid's knots, flavours and rows, with a line `---` after each part."""
    with path.open("wb") as file:
        file.write(header_text(header) + b"---\n")
        for x, q, flavours, values in subgrids:
            for knots in (x.tolist(), q.tolist(), flavours):
                file.write(" ".join(map(repr, knots)).encode() + b"\n")
            file.write(scientific_rows(values.reshape(-1, len(flavours))) + b"---\n")


def scientific_rows(table: Array) -> bytes:
    """Rows of finite numbers below 1e99 as `% .7e` prints them, but ten times faster than `np.savetxt`.

    A number is put together from three looked-up words: sign and first four digits, last four, and exponent.
    """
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
