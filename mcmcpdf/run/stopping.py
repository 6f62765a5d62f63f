"""Signals and the wall-time limit. Both only ask for a stop, which happens where work can be saved."""

import atexit
import signal
from types import FrameType

from mcmcpdf.run.failures import Stopped

_SIGNALS = (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT, signal.SIGALRM)
_MARGIN_SHARE = 0.1
_MARGIN_SECONDS = (1.0, 60.0)

_reason: str | None = None


def request_stop(reason: str) -> None:
    """Launchers can deliver a signal twice, so a second request changes nothing."""
    global _reason
    _reason = _reason or reason


def stop_reason() -> str | None:
    return _reason


def raise_if_stopping() -> None:
    if _reason:
        raise Stopped(_reason)


def catch_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, _handle)
        # Python drops its handlers before MPI is finalised, and a late signal would then kill the rank.
        atexit.register(signal.signal, number, signal.SIG_IGN)


def stop_before(seconds: float) -> None:
    """Ask for a stop early enough to have saved and left within `seconds` from now."""
    shortest, longest = _MARGIN_SECONDS
    margin = min(max(_MARGIN_SHARE * seconds, shortest), longest, seconds / 2)
    signal.setitimer(signal.ITIMER_REAL, max(seconds - margin, 1e-3))


def _handle(number: int, _frame: FrameType | None) -> None:
    request_stop("the time limit" if number == signal.SIGALRM else signal.Signals(number).name)
