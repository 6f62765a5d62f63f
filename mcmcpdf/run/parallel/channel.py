"""The communicator that schwimmbad's pool talks through.

It sleeps where MPI would spin, and beside tasks and replies it carries broadcast functions, requests to stop
and reports of progress.
"""

import pickle
import time
from collections.abc import Callable
from typing import Any

from mpi4py import MPI

from mcmcpdf.run.parallel.sharing import Parcel

MASTER = 0
_SLEEP_SECONDS = (5e-5, 5e-3)
_BROADCAST_BYTES = 2**30
_SMALL_PARCEL_BYTES = 2**18


def sleep_until(ready: Callable[[], Any]) -> None:
    """Poll, sleeping for a twentieth of the time waited so far."""
    shortest, longest = _SLEEP_SECONDS
    start = time.monotonic()
    while not ready():
        time.sleep(min(max((time.monotonic() - start) / 20, shortest), longest))


class _Channel:
    def __init__(self, world: MPI.Comm) -> None:
        self.world = world
        self.size = world.size
        self.Get_rank = world.Get_rank
        self.Get_size = world.Get_size
        # schwimmbad tags tasks with their index, counting up from 0.
        last: Any = world.Get_attr(MPI.TAG_UB)
        self.parcel_tag, self.stop_tag, self.progress_tag = last, last - 1, last - 2

    def _broadcast(self, buffer: bytes | bytearray) -> None:
        for start in range(0, len(buffer), _BROADCAST_BYTES):
            sleep_until(self.world.Ibcast(memoryview(buffer)[start : start + _BROADCAST_BYTES], MASTER).Test)


class MasterChannel(_Channel):
    """Sends without waiting, so that a sleeping worker delays no other. `busy` are those that owe a reply."""

    def __init__(self, world: MPI.Comm, on_progress: Callable[[int], None]) -> None:
        super().__init__(world)
        self.busy: set[int] = set()
        self.while_waiting: Callable[[], None] = lambda: None
        self._on_progress = on_progress
        self._parcel = b""
        self._lack_parcel: set[int] = set()
        self._sending: dict[int, list[MPI.Request]] = {}

    def share(self, parcel: Parcel) -> None:
        """Large objects are broadcast. A small function goes only to the workers that get a task, with it."""
        pickled, workers = pickle.dumps(parcel, pickle.HIGHEST_PROTOCOL), range(1, self.size)
        if not (parcel.added or parcel.dropped) and len(pickled) < _SMALL_PARCEL_BYTES:
            self._parcel, self._lack_parcel = pickled, set(workers)
            return
        self._lack_parcel = set()
        for worker in workers:
            self.world.send(len(pickled), worker, self.parcel_tag)
        self._broadcast(pickled)

    def ask_to_stop(self) -> None:
        for worker in self.busy:
            self.world.send(None, worker, self.stop_tag)

    def reply_waiting(self) -> bool:
        status = MPI.Status()
        while self.world.Iprobe(status=status):
            if status.tag != self.progress_tag:
                self._sender = status.source
                return True
            self._on_progress(self.world.recv(source=status.source, tag=status.tag))
        return False

    def send(self, task: Any, dest: int, tag: int) -> None:
        if task is None:  # schwimmbad's word to leave
            self.world.send(task, dest, tag)
            return
        parcels = [self.world.isend(self._parcel, dest, self.parcel_tag)] if dest in self._lack_parcel else []
        self._lack_parcel.discard(dest)
        self._sending[dest] = [*parcels, self.world.isend(task, dest, tag)]
        self.busy.add(dest)

    def Iprobe(self, **_: int) -> bool:
        """schwimmbad hands out one task between two calls, so sleep only when no worker is free."""
        if len(self.busy) < self.size - 1:
            return self._poll()
        self.Probe()
        return True

    def Probe(self, **_: int) -> None:
        sleep_until(self._poll)

    def recv(self, status: MPI.Status | None = None, **_: int) -> Any:
        self.busy.remove(self._sender)
        MPI.Request.Waitall(self._sending.pop(self._sender))
        return self.world.recv(source=self._sender, status=status)

    def _poll(self) -> bool:
        self.while_waiting()
        return self.reply_waiting()


class WorkerChannel(_Channel):
    """Hands only tasks on to schwimmbad, and parcels to `on_parcel`."""

    def __init__(self, world: MPI.Comm, on_parcel: Callable[[Parcel], None]) -> None:
        super().__init__(world)
        self._on_parcel = on_parcel

    def recv(self, status: MPI.Status, **_: int) -> Any:
        while True:
            sleep_until(lambda: self.world.Iprobe(MASTER))
            message = self.world.recv(source=MASTER, status=status)
            if status.tag == self.parcel_tag:
                if isinstance(message, int):  # the length of a broadcast
                    self._broadcast(message := bytearray(message))
                self._on_parcel(pickle.loads(message))
            elif status.tag != self.stop_tag:
                return message

    def ssend(self, reply: Any, dest: int, tag: int) -> None:
        sleep_until(self.world.isend(reply, dest, tag).Test)

    def report(self, amount: int) -> None:
        self.world.send(amount, MASTER, self.progress_tag)

    def asked_to_stop(self) -> bool:
        return self.world.Iprobe(MASTER, self.stop_tag)
