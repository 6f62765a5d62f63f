"""Opening PineAPPL's files, whose library reports trouble in a way that Python programs do not expect."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcmcpdf.errors import InputError

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@contextmanager
def refusing_panics(message: str) -> Iterator[None]:
    """Turn a Rust panic, which prints a trace and is no `Exception`, into an InputError."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise InputError(message) from None
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


def read_grid(path: str) -> Any:
    """The `pineappl.grid.Grid` in a file."""
    from pineappl.grid import Grid

    try:
        with Path(path).open("rb") as file:
            is_pointer = file.read(len(_LFS_POINTER)) == _LFS_POINTER
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if is_pointer:
        raise InputError(f"{path}: this is a Git LFS pointer, not the grid; fetch that with `git lfs pull`")
    with refusing_panics(f"{path}: not a PineAPPL grid, or damaged"):
        return Grid.read(path)
