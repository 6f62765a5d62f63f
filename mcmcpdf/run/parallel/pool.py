"""What the serial and the MPI pool have in common, the serial one, and a long task's link to either."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import schwimmbad

from mcmcpdf.run.parallel.failures import Stopped
from mcmcpdf.run.parallel.progress import Progress
from mcmcpdf.run.parallel.sharing import Receiver, Sender
from mcmcpdf.run.parallel.stopping import raise_if_stopping, stop_reason

Task = tuple[int, Any]  # an index and the function's argument


@dataclass
class Link:
    """A task that lasts more than a few seconds reports its progress here, and checks whether to stop."""

    report: Callable[[int], None] = lambda _amount: None
    stopping: Callable[[], str | None] = stop_reason

    def raise_if_stopping(self) -> None:
        if reason := self.stopping():
            raise Stopped(reason)


link = Link()


class Pool(Protocol):
    """The workers, as the master sees them."""

    size: int
    runs_on_master: bool

    def spread(
        self, function: Callable[[Any], Any], tasks: Sequence[Task], on_result: Callable[[int, Any], None]
    ) -> None:
        """Call `on_result(index, function(argument))` on the master for each task, in any order."""

    def together(self, function: Callable[[Any], None]) -> None:
        """Call `function` on all workers at once with their communicator, which is None without MPI."""

    def finish(self, error: BaseException | None) -> None:
        """Release the workers."""


class SerialPool(schwimmbad.SerialPool):
    """Copies functions, tasks and results as MPI does: memory layout can change the last bit of a product."""

    runs_on_master = True

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.size = 1
        self._sender, self._receiver = Sender(), Receiver()
        link.report = progress.advance

    def spread(
        self, function: Callable[[Any], Any], tasks: Sequence[Task], on_result: Callable[[int, Any], None]
    ) -> None:
        self._receiver.accept(self._sender.wrap(function))
        for index, result in self.map(self._execute, tasks):
            on_result(index, result)

    def together(self, function: Callable[[Any], None]) -> None:
        function(None)

    def finish(self, error: BaseException | None) -> None:
        self.close()

    def _execute(self, task: Task) -> tuple[int, Any]:
        raise_if_stopping()
        index, argument = task
        return index, _copy(self._receiver.call(_copy(argument)))


def _copy(item: Any) -> Any:
    return pickle.loads(pickle.dumps(item, pickle.HIGHEST_PROTOCOL))
