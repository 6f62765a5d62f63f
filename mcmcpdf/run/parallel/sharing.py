"""Sending a function to the workers so that each large object in it travels once in the whole job."""

import contextlib
import functools
import io
import itertools
import pickle
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

_LARGE_BYTES = 16_384


class Parcel(NamedTuple):
    """A pickled function, the large objects that are new to the workers, and those that they can drop."""

    function: bytes
    added: dict[int, bytes]
    dropped: list[int]


class Sender:
    """The master's side. Objects bound by `functools.partial` are known by identity and must not change."""

    def __init__(self) -> None:
        self._tokens: dict[int, int] = {}
        self._next_token = itertools.count()
        self._dropped: list[int] = []

    def wrap(self, function: Callable[[Any], Any]) -> Parcel:
        added = {}
        for item in _bound_objects(function):
            if id(item) not in self._tokens and len(pickled := self._pickle(item)) >= _LARGE_BYTES:
                with contextlib.suppress(TypeError):  # Not every type takes a weak reference.
                    weakref.finalize(item, self._drop, id(item))
                    token = self._tokens[id(item)] = next(self._next_token)
                    added[token] = pickled
        dropped, self._dropped = self._dropped, []
        return Parcel(self._pickle(function), added, dropped)

    def _drop(self, identity: int) -> None:
        self._dropped.append(self._tokens.pop(identity))

    def _pickle(self, item: Any) -> bytes:
        buffer = io.BytesIO()
        pickler = _Pickler(buffer, pickle.HIGHEST_PROTOCOL)
        pickler.tokens = self._tokens
        pickler.dump(item)
        return buffer.getvalue()


class Receiver:
    """A worker's side. It unpickles nothing before a task needs it."""

    def __init__(self) -> None:
        self._pickled: dict[int, bytes] = {}
        self._objects: dict[int, Any] = {}
        self._pickled_function = b""
        self._function: Callable[[Any], Any] | None = None

    def accept(self, parcel: Parcel) -> None:
        self._pickled |= parcel.added
        for token in parcel.dropped:
            self._pickled.pop(token, None)
            self._objects.pop(token, None)
        self._pickled_function, self._function = parcel.function, None

    def call(self, task: Any) -> Any:
        if self._function is None:
            self._function = self._unpickle(self._pickled_function)
        return self._function(task)

    def _object(self, token: int) -> Any:
        if token not in self._objects:
            self._objects[token] = self._unpickle(self._pickled.pop(token))
        return self._objects[token]

    def _unpickle(self, pickled: bytes) -> Any:
        unpickler = _Unpickler(io.BytesIO(pickled))
        unpickler.find = self._object
        return unpickler.load()


class _Pickler(pickle.Pickler):
    tokens: dict[int, int]

    def persistent_id(self, item: Any) -> int | None:
        return self.tokens.get(id(item))


class _Unpickler(pickle.Unpickler):
    find: Callable[[int], Any]

    def persistent_load(self, token: int) -> Any:
        return self.find(token)


def _bound_objects(item: Any) -> Iterator[Any]:
    """Instances bound into a function. Arrays and containers are left out: callers do change those."""
    if isinstance(item, functools.partial):
        for part in (item.func, *item.args, *item.keywords.values()):
            yield from _bound_objects(part)
    elif hasattr(item, "__func__"):
        yield from _bound_objects(item.__self__)
    elif hasattr(item, "__dict__"):
        yield item
