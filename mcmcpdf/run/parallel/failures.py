"""Every way in which a command can end, as an exit code and one message."""

import os
import sys
import traceback
from enum import IntEnum

from mcmcpdf.errors import InputError


class ExitCode(IntEnum):
    """As docs/commands.md lists them. 75 is EX_TEMPFAIL of sysexits.h."""

    DONE = 0
    FAILURE = 1
    BAD_INPUT = 2
    CHECKS_FAILED = 3
    STOPPED = 75


class Stopped(Exception):
    """A signal or the time limit ended the work, which can be resumed. The argument is the reason."""


class WorkerError(Exception):
    """An exception on another rank, already described."""


def describe(error: BaseException) -> str:
    """One line, unless MCMCPDF_TRACEBACK asks for the traceback."""
    if isinstance(error, InputError | WorkerError):
        return str(error)
    if os.environ.get("MCMCPDF_TRACEBACK"):
        return "".join(traceback.format_exception(error)).rstrip()
    if isinstance(error, OSError):
        return (
            f"{error.filename}: {os.strerror(error.errno)}" if error.errno and error.filename else str(error)
        )
    if isinstance(error, MemoryError):
        return "out of memory; what was saved is kept, so run the same command again with more"
    return f"{type(error).__name__}: {error} (set MCMCPDF_TRACEBACK=1 to see where)"


def portable(error: Exception, worker: str) -> Exception:
    """A worker's exception, in a form that surely reaches the master."""
    if isinstance(error, Stopped):
        return error
    if isinstance(error, InputError):
        return InputError(str(error))
    return WorkerError(f"{worker}: {describe(error)}")


def report(error: BaseException) -> ExitCode:
    """Print the one message for `error` and return its exit code."""
    if isinstance(error, Stopped):
        print(f"stopped by {error}: run the same command again to continue", file=sys.stderr, flush=True)
        return ExitCode.STOPPED
    print(f"error: {describe(error)}", file=sys.stderr, flush=True)
    return ExitCode.BAD_INPUT if isinstance(error, InputError) else ExitCode.FAILURE
