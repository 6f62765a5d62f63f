"""Files and folders that appear whole or not at all, whenever the writer is killed."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial"


@contextlib.contextmanager
def atomic(path: Path, sync: bool = True) -> Iterator[Path]:
    """A free name beside `path`. The file or folder made there becomes `path` when the block succeeds.

    A file replaces an earlier one. Without `sync`, a crash of the machine may leave it damaged.
    """
    temporary = path.with_name(f".{path.name[:50]}.{uuid.uuid4().hex[:12]}{PARTIAL}")
    try:
        yield temporary
        for written in (temporary, *temporary.rglob("*")) if sync else ():
            if written.is_file():
                with written.open("rb+") as file:
                    os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        shutil.rmtree(temporary, ignore_errors=True)
        with contextlib.suppress(OSError):
            temporary.unlink()
