"""Files that appear whole or not at all, whenever the writer is killed."""

import contextlib
import os
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.cache import DAMAGE

PARTIAL = ".partial"

_COUNT = "count"  # A zip file's checksums do not cover its list of members.


@contextlib.contextmanager
def published(path: Path) -> Iterator[Path]:
    """A temporary path beside `path`, which is synced and renamed when the block succeeds."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}{PARTIAL}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    members: dict[str, Any] = {**arrays, _COUNT: len(arrays)}
    with published(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **members)


def read_arrays(path: Path) -> dict[str, Array] | None:
    """None if the file is missing, cut short or fails its checksums: its work is then done again."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            found = dict(arrays)
        return found if found.pop(_COUNT) == len(found) else None
    except DAMAGE:
        return None
