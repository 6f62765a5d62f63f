"""Progress on standard error: a bar on a terminal, plain lines in a batch log."""

import contextlib
import functools
import sys
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from mcmcpdf.store.status import DONE, Status

_UPDATE_SECONDS = 0.25
_LINE_SECONDS = 10.0
_LAUNCHERS = ("mpiexec", "mpirun", "prterun", "orterun")


class Progress:
    """The running phase. Silent until `on_status` is set, so that refused input gives one message alone."""

    def __init__(self) -> None:
        self.on_status: Callable[[Status], None] | None = None
        self._name, self._unit = "starting", ""
        self._done = self._done_before = self._total = 0
        self._foreseen, self._note = 0, ""
        self._job_start = self._start = self._next_update = time.monotonic()
        self._next_line = self._start + _LINE_SECONDS
        self._bar: Any = None

    @contextlib.contextmanager
    def phase(self, name: str, unit: str, total: int) -> Iterator[None]:
        self._name, self._unit, self._total = name, unit, total
        self._done = self._done_before = 0
        self._foreseen, self._note = 0, ""
        self._start = self._next_update = time.monotonic()
        try:
            self.tick()
            yield
        finally:
            if self._bar:
                self._bar.stop()
                self._bar = None
        if self.on_status and self._done > self._done_before:
            self.say(f"{name}: {self._done:,} {unit}, {time.monotonic() - self._start:.1f} s")

    def finish(self) -> None:
        if self.on_status:
            self.on_status(Status(DONE))

    def expect(self, amount: int) -> None:
        self._total += amount
        self._foreseen = max(self._foreseen - amount, 0)

    def foresee(self, amount: int, note: str) -> None:
        """Count at most so much work that has not been handed out yet, and show a note beside it."""
        self._foreseen, self._note = amount, note

    def skip(self, amount: int) -> None:
        """Count work that an earlier job did."""
        self._done += amount
        self._done_before += amount

    def advance(self, amount: int) -> None:
        self._done += amount
        self.tick()

    def say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def tick(self) -> None:
        now = time.monotonic()
        if now < self._next_update:
            return
        self._next_update = now + _UPDATE_SECONDS
        total = self._total + self._foreseen
        done_here, remaining = self._done - self._done_before, max(total - self._done, 0)
        left = (now - self._start) * remaining / done_here if done_here else None
        status = Status(self._name, self._done, total, self._unit, left, bool(self._foreseen), self._note)
        if self.on_status:
            self.on_status(status)
        if now > self._start + _UPDATE_SECONDS:
            self._show(status, now)

    def _show(self, status: Status, now: float) -> None:
        if self._bar is None and _terminal_found():
            self._bar = _start_bar()
        if self._bar:
            self._bar.update(0, completed=status.done, total=status.total, description=line_of(status))
            self._bar.refresh()
        elif now >= self._next_line:
            self._next_line = now + max(_LINE_SECONDS, (now - self._job_start) / 20)
            self.say(line_of(status))


def line_of(status: Status) -> str:
    """A status as a line of a log, or as the text beside a bar."""
    if not status.total:
        return status.phase
    limit, note = "at most " * status.at_most, status.note and f", {status.note}"
    left = (
        ""
        if status.seconds_left is None
        else f", {limit}{timedelta(seconds=round(status.seconds_left))} left"
    )
    return f"{status.phase}: {status.done:,} of {limit}{status.total:,} {status.unit}{left}{note}"


def _start_bar() -> Any:
    from rich import console, progress

    bar = progress.Progress(
        progress.BarColumn(bar_width=20),
        progress.TextColumn("{task.description}", markup=False),
        console=console.Console(stderr=True, force_terminal=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar


@functools.cache
def _terminal_found() -> bool:
    """Under mpirun a rank's standard error is a pipe, so look at the launcher's own."""
    import psutil

    with contextlib.suppress(OSError, psutil.Error):
        for process in psutil.Process().parents():
            if process.name().startswith(_LAUNCHERS):
                return str(Path(f"/proc/{process.pid}/fd/2").readlink()).startswith(("/dev/pts/", "/dev/tty"))
    return sys.stderr.isatty()
