"""The saved results of a phase's tasks, many to a file."""

import contextlib
import copy
import time
from pathlib import Path
from typing import Any, Self

from mcmcpdf.records import UnknownRecord, pack, unpack
from mcmcpdf.store.files import read_arrays, write_arrays

_SAVE_SECONDS = (1.0, 300.0)
_JOB_START = time.monotonic()


def seconds_between_saves() -> float:
    """A quarter of the job's age: a kill loses at most a fifth of its work, and long jobs write few files."""
    shortest, longest = _SAVE_SECONDS
    return min(max((time.monotonic() - _JOB_START) / 4, shortest), longest)


class Journal:
    """Results by (call of `map`, index of the task). Leaving the `with` block saves the last of them.

    A `tag` stands for the code. Only results saved under it are read, so they may be any dataclasses.
    """

    def __init__(self, folder: Path, tag: str = "") -> None:
        self._folder, self._suffix = folder, f"-{tag}.npz" if tag else ".npz"
        self._tagged = bool(tag)
        self._earlier: dict[int, dict[int, Any]] = {}
        self._unsaved: dict[tuple[int, int], Any] = {}
        self._next_save = time.monotonic() + seconds_between_saves()
        for path in folder.glob(f"*{self._suffix}"):
            with contextlib.suppress(UnknownRecord):
                arrays = read_arrays(path)
                for (call, index), result in (unpack(arrays, self._tagged) if arrays else {}).items():
                    self._earlier.setdefault(call, {})[index] = result

    def results(self, call: int) -> dict[int, Any]:
        """What earlier jobs saved of this call, handed over once."""
        return self._earlier.pop(call, {})

    def add(self, call: int, index: int, result: Any) -> Any:
        """Keep `result`, and return it in the form in which a resumed job will get it."""
        result = self._unsaved[call, index] = unpack(pack(result, self._tagged), self._tagged)
        if time.monotonic() > self._next_save:
            self._save()
        return copy.deepcopy(result)  # The caller may change its own before the next save.

    def _save(self) -> None:
        if self._unsaved:
            call, index = min(self._unsaved)
            write_arrays(self._folder / f"{call}-{index}{self._suffix}", pack(self._unsaved, self._tagged))
        self._unsaved = {}
        self._next_save = time.monotonic() + seconds_between_saves()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._save()
