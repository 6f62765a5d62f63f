"""Immutable records that turn into plain arrays and back, so that nothing on disk is a pickle."""

import dataclasses
import hashlib
import importlib
import json
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar, dataclass_transform

import numpy as np

from mcmcpdf import upgrade
from mcmcpdf.arrays import Array
from mcmcpdf.record_names import RECORDS

T = TypeVar("T")

_STRUCTURE = "structure"
_Described = tuple[str, dict[str, Any]]  # a dataclass as its stored name and its fields


class UnknownRecord(ValueError):
    """A stored record that no class of today's matches."""


@dataclass_transform(frozen_default=True, eq_default=False)
def record(cls: type[T]) -> type[T]:
    """A frozen dataclass that later releases must read. It needs a row in `record_names.py`."""
    return dataclasses.dataclass(frozen=True, eq=False)(cls)


def pack(value: Any, this_code_only: bool = False) -> dict[str, Array]:
    """Flatten nested records, tuples, lists, dicts, arrays and JSON scalars into named arrays.

    What only the same code reads back, such as the cache, may hold any of the package's dataclasses.
    """

    def describe(item: Any) -> _Described:
        name = _stored_name(item)
        if not (name or this_code_only):
            raise TypeError(f"{_place(item)} has no row in record_names.py, so it cannot be stored")
        return name or _place(item), {
            each.name: getattr(item, each.name) for each in dataclasses.fields(item)
        }

    return _flatten(value, describe)


def unpack(arrays: Mapping[str, Any], this_code_only: bool = False) -> Any:
    """Invert `pack` of this or an earlier release, from a dict, an open .npz file or an HDF5 group."""

    def build(node: Any) -> Any:
        match node:
            case {"array": name}:
                return np.asarray(arrays[name])
            case {"record": name, "fields": fields}:
                name, fields = upgrade.record(name, fields)
                cls = _class_of(name, this_code_only)
                _check_fields(cls, name, fields)
                return cls(**{key: build(entry) for key, entry in fields.items()})
            case {"dict": items}:
                return {build(key): build(entry) for key, entry in items}
            case {"tuple": entries}:
                return tuple(build(entry) for entry in entries)
            case list():
                return [build(entry) for entry in node]
        return node

    return build(json.loads(np.asarray(arrays[_STRUCTURE]).tobytes()))


def digest(value: Any) -> str:
    """The SHA-256 of what `pack` takes, which stays the same when a class moves or gains a field.

    It leaves out the classes' names, fields at their defaults, and fields declared with `compare=False`.
    """
    return _hash(_flatten(value, lambda item: ("", dict(sorted(_telling_fields(item).items())))))


def format_1_digest(value: Any) -> str:
    """What `digest` was in format 1, for data sets and plain values."""
    former_names = {name: former for former, name in upgrade.FORMAT_1_NAMES.items()}

    def describe(item: Any) -> _Described:
        name = _stored_name(item) or ""
        renamed = upgrade.RENAMED_FIELDS.get(name, {})
        hashed = upgrade.FORMAT_1_HASHED_FIELDS.get(name, ())
        fields = {key: getattr(item, renamed.get(key) or key, None) for key in hashed}
        return former_names.get(name, name), fields | _telling_fields(item)

    return _hash(_flatten(value, describe))


def _flatten(value: Any, describe: Callable[[Any], _Described]) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    structure = json.dumps(_structure(arrays, describe, value)).encode()
    return {_STRUCTURE: np.frombuffer(structure, np.uint8), **arrays}


def _structure(arrays: dict[str, Array], describe: Callable[[Any], _Described], item: Any) -> Any:
    """`item` as a JSON value that refers to its arrays by name. They are added to `arrays`."""
    inner = partial(_structure, arrays, describe)
    if isinstance(item, np.ndarray):
        name = f"a{len(arrays)}"
        arrays[name] = item
        return {"array": name}
    if isinstance(item, np.generic):
        return item.item()
    if dataclasses.is_dataclass(item):
        name, fields = describe(item)
        return {"record": name, "fields": {key: inner(entry) for key, entry in fields.items()}}
    if isinstance(item, dict):
        return {"dict": [[inner(key), inner(entry)] for key, entry in item.items()]}
    if isinstance(item, tuple):
        return {"tuple": [inner(entry) for entry in item]}
    if isinstance(item, list):
        return [inner(entry) for entry in item]
    return item


def _hash(arrays: dict[str, Array]) -> str:
    hashed = hashlib.sha256()
    for array in arrays.values():
        hashed.update(f"{array.dtype.str}{array.shape}".encode())
        hashed.update(array.tobytes())
    return hashed.hexdigest()


def _telling_fields(item: Any) -> dict[str, Any]:
    """The fields that tell `item` from others, under the names that they were first stored with."""
    first_names = {new: old for old, new in upgrade.RENAMED_FIELDS.get(_stored_name(item) or "", {}).items()}
    found = {}
    for field in dataclasses.fields(item):
        value, default = getattr(item, field.name), _default(field)
        is_default = np.array_equal(value, default) if isinstance(value, np.ndarray) else value == default
        if field.compare and not is_default:
            found[first_names.get(field.name, field.name)] = value
    return found


def _default(field: dataclasses.Field[Any]) -> Any:
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()


def _place(item: Any) -> str:
    return f"{type(item).__module__.removeprefix('mcmcpdf.')}:{type(item).__name__}"


def _stored_name(item: Any) -> str | None:
    place = _place(item)
    return next((name for name, listed in RECORDS.items() if listed == place), None)


def _class_of(name: str, this_code_only: bool) -> Any:
    """A file picks a row of the table, or a dataclass that is loaded. Nothing is imported on its word."""
    module, _, class_name = RECORDS.get(name, name).partition(":")
    if name in RECORDS:
        return getattr(importlib.import_module(f"mcmcpdf.{module}"), class_name)
    loaded = getattr(sys.modules.get(f"mcmcpdf.{module}"), class_name, None)
    if not (this_code_only and dataclasses.is_dataclass(loaded)):
        raise UnknownRecord(f"the record {name[:100]!r} is unknown")
    return loaded


def _check_fields(cls: Any, name: str, stored: dict[str, Any]) -> None:
    known = {field.name: field for field in dataclasses.fields(cls)}
    needed = {key for key, field in known.items() if _default(field) is dataclasses.MISSING}
    if not needed <= stored.keys() <= known.keys():
        raise UnknownRecord(f"the record {name!r} has other fields")
