"""Signals and the wall-time limit. Both first ask for a stop, which happens where work can be saved."""

import atexit
import contextlib
import math
import signal
import time
from collections.abc import Iterator
from types import FrameType

from mcmcpdf.run.parallel.failures import Stopped

_SIGNALS = (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT, signal.SIGALRM)
_GRACE_SECONDS = 20.0  # SLURM's SIGKILL follows its SIGTERM by 30 s.
_MARGIN_SHARE = 0.1
_MARGIN_SECONDS = (1.0, 60.0)
_SOON_SECONDS = 1e-3

_reason: str | None = None
_deadline = math.inf
_enforced = False


def request_stop(reason: str) -> None:
    """Launchers can deliver a signal twice, so a second request changes nothing."""
    global _reason, _deadline
    if _reason is None:
        _reason, _deadline = reason, min(_deadline, time.monotonic() + _GRACE_SECONDS)
        _set_alarm(max(seconds_left(), _SOON_SECONDS))


def forget_stop() -> None:
    """Let the process go on to another job."""
    global _reason, _deadline
    _reason, _deadline = None, math.inf
    _set_alarm(0)


def _set_alarm(seconds: float) -> None:
    if signal.getsignal(signal.SIGALRM) is _handle:  # Otherwise the timer is the calling program's.
        signal.setitimer(signal.ITIMER_REAL, seconds)


def stop_reason() -> str | None:
    """What asked for a stop, if anything has."""
    return _reason


def seconds_left() -> float:
    """How long running tasks may still take to finish or save."""
    return _deadline - time.monotonic()


def raise_if_stopping() -> None:
    """Call this wherever work can be resumed from."""
    if _reason:
        raise Stopped(_reason)


def catch_signals() -> None:
    """From now on, a signal asks for a stop instead of ending the process."""
    for number in _SIGNALS:
        signal.signal(number, _handle)
        # Python drops its handlers before MPI is finalised, and a late signal would then kill the rank.
        atexit.register(signal.signal, number, signal.SIG_IGN)


def stop_before(seconds: float) -> None:
    """Ask for a stop early enough to have saved and left within `seconds` from now."""
    global _deadline
    shortest, longest = _MARGIN_SECONDS
    margin = min(max(_MARGIN_SHARE * seconds, shortest), longest, seconds / 2)
    _deadline = time.monotonic() + seconds - margin / 2
    signal.setitimer(signal.ITIMER_REAL, max(seconds - margin, _SOON_SECONDS))


@contextlib.contextmanager
def deadline_enforced() -> Iterator[None]:
    """Interrupt the block if a stop is overdue. Files are written atomically, so no moment is unsafe."""
    global _enforced
    _enforced = True
    try:
        yield
    finally:
        _enforced = False


def _handle(number: int, _frame: FrameType | None) -> None:
    if number == signal.SIGALRM and _enforced:
        raise_if_stopping()
    request_stop("the time limit" if number == signal.SIGALRM else signal.Signals(number).name)
