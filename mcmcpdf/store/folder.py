"""A job's output folder: its result, and its checkpoints under a key of the settings that made them."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from mcmcpdf.cache import code_version
from mcmcpdf.errors import InputError
from mcmcpdf.records import pack, unpack
from mcmcpdf.store.claim import claim
from mcmcpdf.store.files import PARTIAL, published, read_arrays, write_arrays
from mcmcpdf.store.job import Job
from mcmcpdf.store.journal import Journal
from mcmcpdf.store.result import RESULT_NAME, open_result

T = TypeVar("T")

_CHECKPOINTS = "checkpoints"
_KEY_PATTERN = "[0-9a-f]" * 12
_JOB_NAME = "job.json"


class Folder:
    def __init__(self, path: Path, job: Job, overwrite: bool) -> None:
        self.path = path
        self.job = job
        self.result = path / RESULT_NAME
        self.checkpoints = path / _CHECKPOINTS / job.key
        self._doomed = overwrite
        self._begun = False
        if not overwrite and (obstacle := self._obstacle()):
            raise InputError(f"{path} {obstacle}. Choose another folder, or replace it with --overwrite.")

    def begin(self) -> None:
        """Make the first change to the folder, once the input has proved sound."""
        if self._begun:
            return
        if self._doomed:
            self.result.unlink(missing_ok=True)
            for earlier in checkpoint_folders(self.path):
                shutil.rmtree(earlier)
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        leftovers = [*self.path.glob(f".{RESULT_NAME}.*{PARTIAL}"), *self.checkpoints.rglob(f"*{PARTIAL}")]
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
        if read_job(self.checkpoints) != self.job:
            with published(self.checkpoints / _JOB_NAME) as temporary:
                temporary.write_text(self.job.to_json())
        self._doomed, self._begun = False, True

    def load(self, name: str) -> Any | None:
        arrays = None if self._doomed else read_arrays(self.checkpoints / f"{name}.npz")
        return unpack(arrays) if arrays else None

    def save(self, name: str, value: T) -> T:
        """Keep `value` in place of the tasks that led to it, and return it as `load` will."""
        write_arrays(self.checkpoints / f"{name}.npz", pack(value))
        shutil.rmtree(self.checkpoints / name, ignore_errors=True)
        stored: Any = self.load(name)
        return stored

    def journal(self, phase: str, this_code_only: bool = False) -> Journal:
        return Journal(self.checkpoints / phase, code_version(("**/*.py",))[:12] if this_code_only else "")

    def _obstacle(self) -> str | None:
        folders = checkpoint_folders(self.path)
        earlier = [job for folder in folders if (job := read_job(folder))]
        if self.result.exists():
            try:
                with open_result(self.path) as result:
                    earlier.append(result.job)
            except InputError:
                if folders != [self.checkpoints]:
                    return f"holds a {RESULT_NAME} that cannot be read"
        for job in earlier:
            if changes := self.job.changes_from(job):
                return f"holds a different job: {changes}"
        return "holds the checkpoints of a different job" if set(folders) - {self.checkpoints} else None


@contextlib.contextmanager
def open_folder(path: Path, job: Job, overwrite: bool, on_loss: Callable[[], None]) -> Iterator[Folder]:
    """Claim `path` for `job`. A folder that this call made is removed again if it stays empty."""
    made = not path.exists()
    try:
        with contextlib.ExitStack() as held:
            try:
                path.mkdir(parents=True, exist_ok=True)
                held.enter_context(claim(path, on_loss))
            except (FileExistsError, NotADirectoryError, PermissionError) as error:
                raise InputError(f"{path} cannot be the output folder: {error.strerror}") from error
            yield Folder(path.resolve(), job, overwrite)
    finally:
        if made:
            with contextlib.suppress(OSError):
                path.rmdir()


def checkpoint_folders(path: Path) -> list[Path]:
    return list((path / _CHECKPOINTS).glob(_KEY_PATTERN))


def read_job(checkpoints: Path) -> Job | None:
    try:
        return Job.from_json((checkpoints / _JOB_NAME).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
