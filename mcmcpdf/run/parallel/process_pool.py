"""Workers on this machine, without MPI.

They are new interpreters that run `serve`. Those of `multiprocessing` would run the caller's script again,
or be forked from a process with threads.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

from mcmcpdf.run.parallel.environment import ENVIRONMENT
from mcmcpdf.run.parallel.failures import WorkerError, portable
from mcmcpdf.run.parallel.pool import Task, link
from mcmcpdf.run.parallel.progress import Progress
from mcmcpdf.run.parallel.sharing import Parcel, Receiver, Sender
from mcmcpdf.run.parallel.stopping import raise_if_stopping

_TICK_SECONDS = 0.25


class ProcessPool:
    """`size` workers. Each gets a task at a time, and answers with counts of progress and then its result."""

    runs_on_master = False

    def __init__(self, size: int, progress: Progress) -> None:
        self.size = size
        self._progress, self._sender = progress, Sender()
        self._workers = dict(_start_worker() for _ in range(size))

    def spread(
        self, function: Callable[[Any], Any], tasks: Sequence[Task], on_result: Callable[[int, Any], None]
    ) -> None:
        try:
            self._spread(function, tasks, on_result)
        except BaseException as error:
            self.finish(error)  # No worker may still write once the folder is released.
            raise

    def _spread(
        self, function: Callable[[Any], Any], tasks: Sequence[Task], on_result: Callable[[int, Any], None]
    ) -> None:
        parcel, waiting, idle = self._sender.wrap(function), list(tasks[::-1]), list(self._workers)
        for worker in idle:
            self._talk(worker, worker.send, parcel)
        while waiting or len(idle) < self.size:
            raise_if_stopping()
            while waiting and idle:
                worker = idle.pop()
                self._talk(worker, worker.send, waiting.pop())
            ready = wait(list(self._workers), _TICK_SECONDS)
            for worker in (each for each in self._workers if each in ready):
                message = self._talk(worker, worker.recv)
                if isinstance(message, Exception):
                    raise message
                if isinstance(message, tuple):
                    idle.append(worker)
                    on_result(*message)
                else:
                    self._progress.advance(message)
            self._progress.tick()

    def together(self, function: Callable[[Any], None]) -> None:
        function(None)

    def finish(self, error: BaseException | None) -> None:
        """Files are written atomically, so a busy worker can be ended at any moment."""
        for worker, process in self._workers.items():
            process.kill()
            process.wait()
            worker.close()

    def _talk(self, worker: Connection, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except (EOFError, ConnectionError):
            code = self._workers[worker].wait()
            raise WorkerError(
                f"a worker ended with code {code}; if memory ran out, use fewer cores"
            ) from None


def _start_worker() -> tuple[Connection, "subprocess.Popen[bytes]"]:
    ours, theirs = Pipe()
    with theirs:
        return ours, subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for the master alone.
        )


def serve(descriptor: int) -> None:
    """A worker's life. It ends when it next finds the master gone."""
    master, receiver = Connection(descriptor), Receiver()
    link.report = master.send
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            message = master.recv()
            if isinstance(message, Parcel):
                receiver.accept(message)
            else:
                master.send(_execute(receiver, message))


def _execute(receiver: Receiver, task: Task) -> tuple[int, Any] | Exception:
    index, argument = task
    try:
        return index, receiver.call(argument)
    except Exception as error:
        return portable(error, "a worker")
