"""Immutable records that turn into plain arrays and back, so that nothing on disk is a pickle."""

import dataclasses
import importlib
import json
from collections.abc import Mapping
from typing import Any, TypeVar, dataclass_transform

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.record_names import RECORDS

T = TypeVar("T")

_STRUCTURE = "structure"
_NAMES = {f"mcmcpdf.{place}": name for name, place in RECORDS.items()}


@dataclass_transform(frozen_default=True, eq_default=False)
def record(cls: type[T]) -> type[T]:
    """Make `cls` a frozen dataclass. `pack` accepts it once `record_names.RECORDS` gives it a name."""
    return dataclasses.dataclass(frozen=True, eq=False)(cls)


def _name(cls: type) -> str | None:
    return _NAMES.get(f"{cls.__module__}:{cls.__name__}")


def _record_class(name: str) -> type:
    """A file only picks a row of the table, so nothing is imported on its word."""
    module, _, class_name = RECORDS[name].partition(":")
    return getattr(importlib.import_module(f"mcmcpdf.{module}"), class_name)


def pack(value: Any) -> dict[str, Array]:
    """Flatten nested records, tuples, lists, dicts, arrays and JSON scalars into named arrays."""
    arrays: dict[str, Array] = {}

    def describe(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            name = f"a{len(arrays)}"
            arrays[name] = item
            return {"array": name}
        if isinstance(item, np.generic):
            return item.item()
        if stored_name := _name(type(item)):
            fields = {field.name: describe(getattr(item, field.name)) for field in dataclasses.fields(item)}
            return {"record": stored_name, "fields": fields}
        if isinstance(item, dict):
            return {"dict": [[describe(key), describe(entry)] for key, entry in item.items()]}
        if isinstance(item, tuple):
            return {"tuple": [describe(entry) for entry in item]}
        if isinstance(item, list):
            return [describe(entry) for entry in item]
        return item

    structure = json.dumps(describe(value)).encode()
    return {_STRUCTURE: np.frombuffer(structure, np.uint8), **arrays}


def unpack(arrays: Mapping[str, Any]) -> Any:
    """Invert `pack`, from a dict, an open .npz file or an HDF5 group."""

    def build(node: Any) -> Any:
        match node:
            case {"array": name}:
                return np.asarray(arrays[name])
            case {"record": name, "fields": fields}:
                return _record_class(name)(**{key: build(entry) for key, entry in fields.items()})
            case {"dict": items}:
                return {build(key): build(entry) for key, entry in items}
            case {"tuple": entries}:
                return tuple(build(entry) for entry in entries)
            case list():
                return [build(entry) for entry in node]
        return node

    return build(json.loads(np.asarray(arrays[_STRUCTURE]).tobytes()))
