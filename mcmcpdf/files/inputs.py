"""No command deletes or overwrites what it reads."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from mcmcpdf.errors import InputError

_MOST_LINKS = 40  # as in Linux

_Identity = tuple[int, int]  # the device and inode, which all paths and links to a file share


def protect_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse outputs, which are about to be replaced or deleted whole, if the inputs would suffer.

    An output clashes with an input that it is or holds, by whatever path, symbolic link or hard link. Give
    the files that are read, since an input folder does not stand for its contents.
    """
    doomed = {identity: path for path in outputs if (identity := _identity(path))}
    for source in inputs if doomed else ():
        for step in _way_to(source):
            if (identity := _identity(step)) in doomed:
                raise InputError(
                    f"this command reads {source}, so it cannot replace {doomed[identity]}: "
                    "choose another place for the output"
                )


def _identity(path: Path) -> _Identity | None:
    with contextlib.suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _way_to(path: Path) -> Iterator[Path]:
    """`path`, each link that it leads through, and the folders that hold them."""
    for _ in range(_MOST_LINKS):
        path = path.absolute()
        yield from (path, *_real(path).parents, *_real(path.parent).parents)
        yield from () if ".." in path.parts else path.parents
        if not path.is_symlink():
            return
        path = path.parent / path.readlink()
