"""Checkpoint files of named arrays. Damage is noticed, and never read as other numbers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.cache import DAMAGE
from mcmcpdf.files.atomic import atomic

_COUNT = "count"  # A zip file's checksums do not cover its list of members.


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write the file whole or not at all."""
    path.parent.mkdir(exist_ok=True)
    members: dict[str, Any] = {**arrays, _COUNT: len(arrays)}
    with atomic(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **members)


def read_arrays(path: Path) -> dict[str, Array] | None:
    """None if the file is missing, cut short or fails its checksums: its work is then done again."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            found = dict(arrays)
        return found if found.pop(_COUNT) == len(found) else None
    except DAMAGE:
        return None
