"""The one entry to distributed work: ranks, signals, the time limit, progress and resuming.

    with open_session(time_limit) as session:
        session.use_folder(path, Job({"command": "study", "seed": 1}, {"experiments": count}))
        with session.phase("experiments") as map:
            results = map(partial(experiment, posterior), range(count))

Only the master runs the body. Running it again skips the tasks whose results were saved.
"""

import contextlib
import importlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from mcmcpdf.run.parallel import stopping
from mcmcpdf.run.parallel.launcher import join_world
from mcmcpdf.run.parallel.progress import Progress
from mcmcpdf.store.status import write_status

if TYPE_CHECKING:  # Signals are caught before anything slow is imported.
    from mcmcpdf.arrays import Map
    from mcmcpdf.run.parallel.pool import Pool
    from mcmcpdf.run.parallel.timings import Timings
    from mcmcpdf.store.folder import Folder
    from mcmcpdf.store.job import Job
    from mcmcpdf.store.journal import Journal

T = TypeVar("T")


class Session:
    """The master's side of a command: its workers, its progress and, if it has one, its folder."""

    def __init__(self, pool: "Pool", progress: Progress, cleanup: contextlib.ExitStack) -> None:
        self.pool = pool
        self.progress = progress
        self.inputs: list[Path] = []  # the files read so far, which the output must not replace
        self._cleanup = cleanup
        self._folder: Folder | None = None
        self._timings = _timings(cleanup)

    def use_folder(self, path: Path, job: "Job", overwrite: bool = False) -> "Folder":
        """Claim `path` for `job`, or refuse. Nothing in it changes before there is something to save."""
        from mcmcpdf.store.folder import open_folder

        on_loss = partial(stopping.request_stop, "another job that took over the folder")
        self._folder = self._cleanup.enter_context(open_folder(path, job, overwrite, on_loss, self.inputs))
        return self._folder

    @contextlib.contextmanager
    def phase(
        self,
        name: str,
        *,
        saved: bool = True,
        unit: str = "tasks",
        total: int | None = None,
        this_code_only: bool = False,
        key: str | None = None,
    ) -> Iterator["Map"]:
        """A `map` over the workers, which returns a list.

        With a folder and `saved`, results must suit `pack`. They are kept under `key`, by default `name`,
        the call's number and the task's index, so a resumed job must make the same calls, or longer ones.
        Given a `total`, tasks count their own progress towards it with `pool.link.report`.
        """
        journal = self._begin().journal(key or name, this_code_only) if saved and self._folder else None
        if self._timings:
            self._timings.enter(name)
        with self.progress.phase(name, unit, total or 0), journal or contextlib.nullcontext():
            yield partial(self._map, journal, itertools.count(), total is None)

    def remember(
        self, name: str, compute: Callable[["Map"], T], *, saved: bool = True, key: str | None = None
    ) -> T:
        """A whole phase: `compute(map)`, unless the folder has its value under `key`, by default `name`.

        Other code starts an unfinished one again, since it may divide the work into other tasks.
        """
        key = key or name
        if self._folder and (value := self._folder.load(key)) is not None:
            self._begin()
            return value
        with self.phase(name, saved=saved, this_code_only=True) as map:
            value = compute(map)
        return self._begin().save(key, value) if self._folder else value

    def _begin(self) -> "Folder":
        assert self._folder
        self._folder.begin()
        self.progress.on_status = partial(write_status, self._folder.checkpoints)
        return self._folder

    def _map(
        self,
        journal: "Journal | None",
        calls: Iterator[int],
        counted: bool,
        function: Callable[[Any], Any],
        arguments: Iterable[Any],
    ) -> list[Any]:
        call, tasks = next(calls), list(enumerate(arguments))
        results = journal.results(call) if journal else {}
        missing = [task for task in tasks if task[0] not in results]
        if counted:
            self.progress.expect(len(tasks))
            self.progress.skip(len(tasks) - len(missing))

        def accept(index: int, result: Any) -> None:
            results[index] = journal.add(call, index, result) if journal else result
            if counted:
                self.progress.advance(1)

        if missing and self._timings:
            self._timings.spread(self.pool, function, missing, accept)
        elif missing:
            self.pool.spread(function, missing, accept)
        return [results[index] for index, _ in tasks]


@contextlib.contextmanager
def open_session(time_limit: float | None = None, preload: str | None = None) -> Iterator[Session]:
    """Start the pool. Workers import the module `preload` while the master is still reading its input."""
    stopping.catch_signals()
    if time_limit is not None:
        stopping.stop_before(time_limit)
    world = join_world()
    stopping.catch_signals()  # An MPI library may have put in its own handlers.
    if preload:
        importlib.import_module(preload)
    progress = Progress()
    with _session(_start_pool(world, progress), progress) as session:
        yield session


@contextlib.contextmanager
def local_session(cores: int) -> Iterator[Session]:
    """A session inside another program. It uses no MPI and no signals, and restores BLAS's threads."""
    import scipy.linalg  # noqa: F401 (it has its own BLAS, and only loaded ones can be limited)
    from threadpoolctl import threadpool_limits

    from mcmcpdf.run.parallel.pool import SerialPool
    from mcmcpdf.run.parallel.process_pool import ProcessPool

    progress = Progress()
    pool = ProcessPool(cores, progress) if cores > 1 else SerialPool(progress)
    try:
        with threadpool_limits(1), _session(pool, progress) as session:
            yield session
    finally:
        stopping.forget_stop()


@contextlib.contextmanager
def _session(pool: "Pool", progress: Progress) -> Iterator[Session]:
    try:
        with contextlib.ExitStack() as cleanup, stopping.deadline_enforced():
            yield Session(pool, progress, cleanup)
    except BaseException as error:
        pool.finish(error)
        raise
    pool.finish(None)


def _timings(cleanup: contextlib.ExitStack) -> "Timings | None":
    from mcmcpdf.run.parallel.timings import Timings

    if timings := Timings.if_asked():
        cleanup.callback(timings.enter, "done")
    return timings


def _start_pool(world: Any | None, progress: Progress) -> "Pool":
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # The order of a sum, and so each sample, would depend on the number of threads.
    if world is None:
        from mcmcpdf.run.parallel.pool import SerialPool

        return SerialPool(progress)
    from mcmcpdf.run.parallel.mpi_pool import MpiPool

    return MpiPool(world, progress)
