"""One job at a time in a folder: an expiring claim that needs no file locks and is safe on NFS."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from flufl.lock import Lock, NotLockedError, TimeOutError

from mcmcpdf.errors import InputError

LIFETIME_SECONDS = 30
RENEWAL_SECONDS = 1.0
_DYING_SECONDS = 2.0  # The ranks of a killed launcher take a moment to go.
_NAME = ".claim"


@contextlib.contextmanager
def claim(folder: Path, on_loss: Callable[[], None]) -> Iterator[None]:
    """Hold `folder`, or raise InputError if a live job does. `on_loss` runs if another job takes it over."""
    lock = _lock(folder)
    _wait_for_dead_holder(lock)
    try:
        lock.lock(timeout=0)
    except TimeOutError:
        raise _in_use(lock) from None
    released = threading.Event()
    renewal = threading.Thread(target=_renew, args=(lock, released, on_loss), daemon=True)
    renewal.start()
    try:
        yield
    finally:
        released.set()
        renewal.join()
        lock.unlock(unconditionally=True)


def holder(folder: Path) -> str | None:
    """The job that holds `folder`, as far as one look can tell. Writes nothing."""
    lock = _lock(folder)
    try:
        host, process, _ = lock.details
        file = Path(lock.lockfile).stat()
    except (NotLockedError, FileNotFoundError):
        return None
    if file.st_nlink < 2:  # a copy of a folder that was in use
        return None
    if host == lock.hostname:
        alive = _has_run_since(process, file.st_mtime - LIFETIME_SECONDS)
    else:
        alive = time.time() < file.st_mtime
    return f"process {process} on {host}" if alive else None


def _lock(folder: Path) -> Lock:
    path = str(folder.resolve() / _NAME)
    separator = "|"
    while separator in path:
        separator += "^"
    return Lock(path, LIFETIME_SECONDS, separator)


def _has_run_since(number: int, renewal: float) -> bool:
    """False also for a later process with the same number."""
    try:
        process = psutil.Process(number)
        return bool(process.status() != psutil.STATUS_ZOMBIE and process.create_time() < renewal + 5)
    except psutil.NoSuchProcess:
        return False


def _wait_for_dead_holder(lock: Lock) -> None:
    """A holder on another machine shows that it lives by renewing its claim before that expires."""
    path = Path(lock.lockfile)
    with contextlib.suppress(FileNotFoundError, NotLockedError):
        expiry, start = path.stat().st_mtime, time.monotonic()
        while holder(path.parent):
            local = lock.details[0] == lock.hostname
            patience = _DYING_SECONDS if local else 2 * LIFETIME_SECONDS
            if path.stat().st_mtime != expiry or time.monotonic() > start + patience:
                raise _in_use(lock)
            time.sleep(0.05)
        if path.stat().st_mtime != expiry:
            raise _in_use(lock)
        dead = path.parent / Path(path.read_text()).name
        path.unlink()
        if dead.name.startswith(_NAME):
            dead.unlink()


def _in_use(lock: Lock) -> InputError:
    folder = Path(lock.lockfile).parent
    return InputError(f"{folder} is in use by another job ({holder(folder) or 'just started'})")


def _renew(lock: Lock, released: threading.Event, on_loss: Callable[[], None]) -> None:
    while not released.wait(RENEWAL_SECONDS):
        try:
            lock.refresh()
        except NotLockedError:
            return on_loss()
        except OSError:  # A file server may be away for a moment.
            continue
