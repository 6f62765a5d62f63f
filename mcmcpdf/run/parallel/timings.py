"""A log of the CPU time of every task, and of the master between them. tools/longest_chain.py reads it."""

import json
import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from mcmcpdf.errors import InputError
from mcmcpdf.run.parallel.pool import Pool, Task

VARIABLE = "MCMCPDF_TIMINGS"

_LINE_START = b'{"phase"'


class Timings:
    """Writes a line of JSON at each call of `map` and each change of phase, with the seconds since the last.

    `tasks` could all have run at once. `master` is what the master did alone: computing, sending and saving.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._phase = path, "starting"
        self._logged = 0.0  # of this process's CPU time
        if path.exists() and not _LINE_START.startswith(path.read_bytes()[: len(_LINE_START)]):
            raise InputError(f"{path} exists and is no log of timings: name another file in {VARIABLE}")
        path.write_text("")

    @classmethod
    def if_asked(cls) -> "Timings | None":
        """A new log, if the environment names a file for it."""
        return cls(Path(path)) if (path := os.environ.get(VARIABLE)) else None

    def enter(self, phase: str) -> None:
        """Close the account of the phase before."""
        self._log([])
        self._phase = phase

    def spread(
        self,
        pool: Pool,
        function: Callable[[Any], Any],
        tasks: Sequence[Task],
        on_result: Callable[[int, Any], None],
    ) -> None:
        """`pool.spread`, with its tasks timed."""
        seconds: list[float] = []

        def accept(index: int, timed: tuple[float, Any]) -> None:
            seconds.append(timed[0])
            on_result(index, timed[1])

        pool.spread(partial(_timed, function), tasks, accept)
        self._logged += sum(seconds) if pool.runs_on_master else 0
        self._log(seconds)

    def _log(self, tasks: list[float]) -> None:
        before, self._logged = self._logged, time.process_time()
        with self._path.open("a") as file:
            print(
                json.dumps({"phase": self._phase, "master": self._logged - before, "tasks": tasks}), file=file
            )


def _timed(function: Callable[[Any], Any], argument: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = function(argument)
    return time.process_time() - start, result
