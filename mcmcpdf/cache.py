"""Results of slow steps, kept on disk by content key.

An entry is written under a private name and then renamed, so concurrent jobs need no locks.
"""

import contextlib
import functools
import hashlib
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from mcmcpdf.files.atomic import PARTIAL, atomic
from mcmcpdf.files.data_folders import cache_folder
from mcmcpdf.records import digest as digest
from mcmcpdf.records import pack, unpack

T = TypeVar("T")

MAX_BYTES = 2 * 1024**3
# What reading a missing or damaged .npz file raises. Zip checksums reveal altered bytes.
DAMAGE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile)

# The code that cached values can depend on.
_SOURCES = ("cache.py", "records.py", "files/**/*.py", "card/**/*.py", "data/**/*.py", "theory/**/*.py")
_ENTRY_PATTERNS = ("*-" + "[0-9a-f]" * 64 + ".*", f".*-*{PARTIAL}")


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.cache
def code_version(sources: tuple[str, ...] = _SOURCES) -> str:
    """A hash of the source, which unlike a release number also changes in a working copy."""
    package = Path(__file__).parent
    return digest([file_digest(path) for pattern in sources for path in sorted(package.glob(pattern))])


def cached(kind: str, key_parts: Any, compute: Callable[[], T]) -> T:
    """The value stored for `key_parts`, or else `compute()`. Both are anything that `pack` takes."""
    path = cache_folder() / f"{kind}-{digest((code_version(), key_parts))}.npz"
    with contextlib.suppress(*DAMAGE), path.open("rb") as file, np.load(file) as arrays:
        return unpack(arrays, this_code_only=True)
    value = compute()
    with contextlib.suppress(OSError):
        _store(path, value)
        _prune(path.parent)
    return value


def _store(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    arrays: dict[str, Any] = pack(value, this_code_only=True)
    with atomic(path, sync=False) as temporary, temporary.open("xb") as file:
        np.savez(file, **arrays)


def _prune(folder: Path) -> None:
    """Delete the oldest entries beyond MAX_BYTES."""
    entries = [(path, path.stat()) for pattern in _ENTRY_PATTERNS for path in folder.glob(pattern)]
    total = 0
    for path, status in sorted(entries, key=lambda entry: -entry[1].st_mtime):
        total += status.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
