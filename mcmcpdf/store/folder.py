"""A job's output folder: its result, and its checkpoints under a key of the settings that made them."""

import contextlib
import errno
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from mcmcpdf.cache import code_version
from mcmcpdf.errors import InputError
from mcmcpdf.files.atomic import PARTIAL, atomic
from mcmcpdf.files.inputs import protect_inputs
from mcmcpdf.records import UnknownRecord, pack, unpack
from mcmcpdf.store.claim import claim
from mcmcpdf.store.files import read_arrays, write_arrays
from mcmcpdf.store.job import Job
from mcmcpdf.store.journal import Journal
from mcmcpdf.store.result import RESULT_NAME, open_result

T = TypeVar("T")

REPORT_MARK = '<meta name="generator" content="mcmcpdf">'

_CHECKPOINTS = "checkpoints"
_KEY_PATTERN = "[0-9a-f]" * 12
_JOB_NAME = "job.json"
_REPORTS = ("report", "compare")
_CLOSURE_FILES = ("closure.json", "closure-coverage.*", "closure-ranks.*")
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EMLINK)


class Folder:
    """Where a job saves. With `overwrite`, what an earlier job left goes when there is something to save."""

    def __init__(self, path: Path, job: Job, overwrite: bool) -> None:
        self.path = path
        self.job = job
        self.result = path / RESULT_NAME
        self.checkpoints = path / _CHECKPOINTS / job.key
        self._doomed = overwrite
        self._begun = False
        if overwrite:
            return
        for folder in checkpoint_folders(path):  # Another release may have given the same job another key.
            if (earlier := read_job(folder)) and not job.changes_from(earlier):
                self.checkpoints = folder
        if obstacle := self._obstacle():
            raise InputError(f"{path} {obstacle}. Choose another folder, or replace it with --overwrite.")

    def begin(self) -> None:
        """Make the first change to the folder, once the input has proved sound."""
        if self._begun:
            return
        if self._doomed:
            _delete_earlier_job(self.path)
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        leftovers = [*self.path.glob(f".{RESULT_NAME}.*{PARTIAL}"), *self.checkpoints.rglob(f"*{PARTIAL}")]
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
        with atomic(self.checkpoints / _JOB_NAME) as temporary:
            temporary.write_text(self.job.to_json())
        self._doomed, self._begun = False, True

    def load(self, name: str) -> Any | None:
        """What was saved under `name`. None also if it is damaged, or holds a record that is gone."""
        arrays = None if self._doomed else read_arrays(self.checkpoints / f"{name}.npz")
        with contextlib.suppress(UnknownRecord):
            return unpack(arrays) if arrays else None
        return None

    def save(self, name: str, value: T) -> T:
        """Keep `value` in place of the tasks that led to it, and return it as `load` will."""
        write_arrays(self.checkpoints / f"{name}.npz", pack(value))
        shutil.rmtree(self.checkpoints / name, ignore_errors=True)
        stored: Any = self.load(name)
        return stored

    def journal(self, phase: str, this_code_only: bool = False) -> Journal:
        """The saved tasks of a phase, from any release or only from this very code."""
        return Journal(self.checkpoints / phase, code_version(("**/*.py",))[:12] if this_code_only else "")

    def _obstacle(self) -> str | None:
        folders = checkpoint_folders(self.path)
        earlier = [job for folder in folders if (job := read_job(folder))]
        if self.result.exists():
            try:
                with open_result(self.path, updates=True) as result:
                    earlier.append(result.job)
            except InputError:
                if folders != [self.checkpoints]:
                    return f"holds a {RESULT_NAME} that cannot be read"
        for job in earlier:
            if changes := self.job.changes_from(job):
                return f"holds a different job: {changes}"
        return "holds the checkpoints of a different job" if set(folders) - {self.checkpoints} else None


@contextlib.contextmanager
def open_folder(
    path: Path, job: Job, overwrite: bool, on_loss: Callable[[], None], inputs: Iterable[Path] = ()
) -> Iterator[Folder]:
    """Claim `path` for `job`, which reads `inputs`. A new folder is removed again if it stays empty."""
    made = not path.exists()
    try:
        with contextlib.ExitStack() as held:
            try:
                path.mkdir(parents=True, exist_ok=True)
                protect_inputs(inputs, _left_by_jobs(path))
                held.enter_context(claim(path, on_loss))
            except OSError as error:
                raise InputError(f"{path} cannot be the output folder: {_cause(error)}") from error
            yield Folder(path.resolve(), job, overwrite)
    finally:
        if made:
            with contextlib.suppress(OSError):
                path.rmdir()


def _cause(error: OSError) -> str | None:
    if error.filename2 and error.errno in _NO_HARD_LINKS:
        return (
            "its file system has no hard links, by which two jobs are kept from writing there at once. "
            "Run in another folder, and copy it there afterwards."
        )
    return error.strerror


def checkpoint_folders(path: Path) -> list[Path]:
    """The folders of checkpoints in an output folder. There is one, unless jobs were mixed by hand."""
    return list((path / _CHECKPOINTS).glob(_KEY_PATTERN))


def closure_files(path: Path) -> list[Path]:
    """What `closure` has written beside its checkpoints."""
    found = (file for pattern in _CLOSURE_FILES for file in sorted(path.glob(pattern)))
    return [file for file in found if file.suffix in (".json", ".pdf", ".csv")]


def is_report(path: Path) -> bool:
    """Whether `path` is a page that mcmcpdf wrote."""
    with contextlib.suppress(OSError), path.open(errors="replace") as file:
        return REPORT_MARK in file.read(500)
    return False


def _left_by_jobs(path: Path) -> list[Path]:
    """All that commands write into a job's folder unasked. Reports come first, so none outlives its run."""
    pages = [page for name in _REPORTS if is_report(page := path / f"{name}.html")]
    figures = (file for name in _REPORTS for file in path.glob(f"{name}_figures/*"))
    drawn = [file for file in figures if file.suffix in (".pdf", ".csv")]
    return [*pages, *drawn, *closure_files(path), path / RESULT_NAME, *checkpoint_folders(path)]


def _delete_earlier_job(path: Path) -> None:
    for item in _left_by_jobs(path):
        if item.is_dir() and not item.is_symlink():
            shutil.rmtree(item)
        else:
            item.unlink(missing_ok=True)
    for name in _REPORTS:
        with contextlib.suppress(OSError):  # It stays if the user keeps other files in it.
            (path / f"{name}_figures").rmdir()


def read_job(checkpoints: Path) -> Job | None:
    """The job that made these checkpoints, or None if its description is lost."""
    try:
        return Job.from_json((checkpoints / _JOB_NAME).read_bytes())
    except InputError as error:
        raise InputError(f"{checkpoints} {error}") from None
    except (FileNotFoundError, ValueError, KeyError):
        return None
