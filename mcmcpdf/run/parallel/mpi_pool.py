"""schwimmbad's MPI pool, mended: it sleeps while it waits, closes once, and a failure never exits 0."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import schwimmbad
from mpi4py import MPI

from mcmcpdf.run.parallel.channel import MASTER, MasterChannel, WorkerChannel, sleep_until
from mcmcpdf.run.parallel.failures import Stopped, portable, report
from mcmcpdf.run.parallel.pool import Task, link
from mcmcpdf.run.parallel.progress import Progress
from mcmcpdf.run.parallel.sharing import Receiver, Sender
from mcmcpdf.run.parallel.stopping import raise_if_stopping, request_stop, seconds_left, stop_reason

_SECONDS_TO_FAIL = 5.0  # After a failure, the other tasks get this long to finish or save.
_SECONDS_TO_PRINT = 0.2

_receiver = Receiver()


class _Reply(NamedTuple):
    number: int
    result: Any
    error: Exception | None
    stop_reason: str | None


class MpiPool(schwimmbad.MPIPool):
    """Only the master returns from the constructor. Workers serve in it and leave by `SystemExit(0)`."""

    runs_on_master = False

    def __init__(self, world: MPI.Comm, progress: Progress) -> None:
        self._sender = Sender()
        self._progress = progress
        if world.rank == MASTER:
            super().__init__(MasterChannel(world, progress.advance))
        else:
            channel = WorkerChannel(world, _receiver.accept)
            link.report, link.stopping = channel.report, partial(_reason_to_stop, channel)
            super().__init__(channel)

    def wait(self, callback: None = None) -> None:
        try:
            super().wait()
        except BaseException as error:
            _abort(error)

    def spread(
        self, function: Callable[[Any], Any], tasks: Sequence[Task], on_result: Callable[[int, Any], None]
    ) -> None:
        raise_if_stopping()
        self.comm.while_waiting = self._tick
        self._run(function, tasks, on_result)

    def together(self, function: Callable[[Any], None]) -> None:
        # No worker can finish before all have begun, so each gets one task. A stop would strand some.
        self.comm.while_waiting = lambda: None
        self._run(partial(_with_workers, function), [(0, None)] * self.size, lambda *_: None)

    def finish(self, error: BaseException | None) -> None:
        if error and self.comm.busy:
            _abort(error)
        self.close()
        self.workers.clear()  # schwimmbad closes the pool again at exit.

    def _tick(self) -> None:
        raise_if_stopping()
        self._progress.tick()

    def _run(
        self, function: Callable[[Any], Any], tasks: Sequence[Task], on_result: Callable[[int, Any], None]
    ) -> None:
        def accept(reply: _Reply) -> None:
            if reply.stop_reason:
                request_stop(reply.stop_reason)
            if reply.error:
                raise reply.error
            on_result(reply.number, reply.result)

        self.comm.share(self._sender.wrap(function))
        try:
            self.map(_execute, tasks[::-1], accept)  # schwimmbad starts from the end.
        except Exception as error:
            self._drain(seconds_left() if isinstance(error, Stopped) else _SECONDS_TO_FAIL, on_result)
            raise

    def _drain(self, seconds: float, on_result: Callable[[int, Any], None]) -> None:
        """Keep what the running tasks finish in time."""
        self.comm.ask_to_stop()
        deadline = time.monotonic() + seconds
        while self.comm.busy:
            sleep_until(lambda: self.comm.reply_waiting() or time.monotonic() > deadline)
            if not self.comm.reply_waiting():
                return
            reply = self.comm.recv()
            if not reply.error:
                on_result(reply.number, reply.result)


def _execute(task: Task) -> _Reply:
    index, argument = task
    try:
        return _Reply(index, _receiver.call(argument), None, stop_reason())
    except Exception as error:
        return _Reply(index, None, portable(error, f"rank {MPI.COMM_WORLD.rank}"), stop_reason())


def _reason_to_stop(channel: WorkerChannel) -> str | None:
    return stop_reason() or ("the master" if channel.asked_to_stop() else None)


def _with_workers(function: Callable[[Any], None], _task: None) -> None:
    workers = MPI.COMM_WORLD.Create_group(MPI.COMM_WORLD.group.Excl([MASTER]))
    function(workers)
    workers.Free()


def _abort(error: BaseException) -> None:
    code = report(error)
    time.sleep(_SECONDS_TO_PRINT)  # The launcher drops output that it has not yet passed on.
    MPI.COMM_WORLD.Abort(code)
    os._exit(code)  # MPICH returns from Abort, and leaves the killing to the launcher.
