"""Results of slow steps, kept on disk by content key.

An entry is written under a private name and then renamed, so concurrent jobs need no locks.
"""

import contextlib
import functools
import hashlib
import os
import uuid
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs

from mcmcpdf.records import pack, unpack

T = TypeVar("T")

MAX_BYTES = 2 * 1024**3
# What reading a missing or damaged .npz file raises. Zip checksums reveal altered bytes.
DAMAGE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile)

# The code that cached values can depend on.
_SOURCES = ("cache.py", "records.py", "card/**/*.py", "data/**/*.py", "theory/**/*.py")
_ENTRY_PATTERN = "*-" + "[0-9a-f]" * 64 + ".*"


def cache_folder() -> Path:
    return Path(os.environ.get("MCMCPDF_CACHE") or platformdirs.user_cache_dir("mcmcpdf")).expanduser()


def digest(value: Any) -> str:
    """The SHA-256 of anything that `pack` takes."""
    hashed = hashlib.sha256()
    for array in pack(value).values():
        hashed.update(f"{array.dtype.str}{array.shape}".encode())
        hashed.update(array.tobytes())
    return hashed.hexdigest()


def file_digest(path: Path) -> str:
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
        return unpack(arrays)
    value = compute()
    with contextlib.suppress(OSError):
        _store(path, value)
        _prune(path.parent)
    return value


def _store(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_suffix(f".{uuid.uuid4().hex}")
    try:
        with temporary.open("xb") as file:
            arrays: dict[str, Any] = pack(value)
            np.savez(file, **arrays)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _prune(folder: Path) -> None:
    """Delete the oldest entries beyond MAX_BYTES."""
    entries = [(path, path.stat()) for path in folder.glob(_ENTRY_PATTERN)]
    total = 0
    for path, status in sorted(entries, key=lambda entry: -entry[1].st_mtime):
        total += status.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)
