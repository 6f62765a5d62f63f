"""A card's keys before validation, on top of those of the cards that it extends, each with its origin."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from mcmcpdf.card.input_pdfs import KIND_KEYS
from mcmcpdf.card.section import CardText
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import MEGABYTE, parse_number
from mcmcpdf.files.yaml_tree import Lines, read_yaml

EXTENDS = "extends"
UNNAMED = "the card"  # one that is given as a dict
MAX_CARD_BYTES = MEGABYTE
MAX_CARD_ENTRIES = 20_000
MAX_EXTENDED = 20

_INTEGER = re.compile(r"[-+]?[0-9]{1,40}")


class CardTree:
    """`keys` is the card as nested dicts and lists. `files` are those read, the card's own first."""

    def __init__(self, source: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        self.files: list[Path] = []
        # By the identity of a dict or list, and a key or index. `_kept` keeps those identities in use.
        self._origins: dict[tuple[int, str | int], str] = {}
        self._kept: list[Any] = []
        if isinstance(source, Mapping):
            self.name, self.folder = UNNAMED, Path.cwd()
            self.keys = self._extended(dict(source), Path())
        else:
            path = Path(source)
            self.name, self.folder = str(path), path.absolute().parent
            self.keys = self._extended(self._read(path), path.parent)

    def origin(self, container: Any, key: str | int, otherwise: str | None = None) -> str:
        """The file and line that gave an entry, for a message."""
        return self._origins.get((id(container), key), otherwise or self.name)

    def merged(self, base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
        """The card `base` with the keys of `top`. PDFs of another kind also replace their parameters."""
        old, new = base.get("pdfs"), top.get("pdfs")
        if isinstance(old, dict) and isinstance(new, dict) and _is_other_kind(old, new):
            theory = [each.get("theory") for each in (base, top)]
            used = [value for section in theory if isinstance(section, dict) for value in section.values()]
            parameters = base["parameters"] if isinstance(base.get("parameters"), dict) else {}
            dropped = {name: None for name in parameters if name not in used}
            base = self._merged(base, {"pdfs": None} | ({"parameters": dropped} if dropped else {}))
        return self._merged(base, top)

    def _merged(self, base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
        """Mappings merge, null removes a key, and all else replaces. So does a prior of another `kind`."""
        merged = {}
        for key in base | top:
            old, new = base.get(key), top.get(key)
            if key not in top or (isinstance(old, dict) and isinstance(new, str) and not new):
                merged[key] = old
            elif isinstance(old, dict) and isinstance(new, dict) and not _is_other_prior(old, new):
                merged[key] = self._merged(old, new)
            elif new is not None or key not in base:
                merged[key] = new
            if origin := self._origins.get((id(top if key in top else base), key)):
                self._origins[id(merged), key] = origin
        self._kept.append(merged)
        return merged

    def _read(self, path: Path) -> dict[str, Any]:
        lines: Lines = {}
        keys = read_yaml(path, MAX_CARD_BYTES, partial(_convert, path.absolute().parent), lines)
        if not isinstance(keys, dict):
            raise InputError(f"{path}: a run card is a YAML mapping with the keys data, pdfs and parameters")
        if len(lines) > MAX_CARD_ENTRIES:
            raise InputError(f"{path}: more than the limit of {MAX_CARD_ENTRIES} entries")
        self.files.append(path)
        self._kept.append(keys)
        self._origins |= {entry: f"{path}, line {line}" for entry, line in lines.items()}
        return keys

    def _extended(self, keys: dict[str, Any], folder: Path) -> dict[str, Any]:
        if EXTENDS not in keys:
            return keys
        where, given = f"{self.origin(keys, EXTENDS)}: {EXTENDS}", keys.pop(EXTENDS)
        if not (given and isinstance(given, str | os.PathLike)):
            raise InputError(f"{where}: should be the path of one card")
        path = folder / os.path.expanduser(given)  # noqa: PTH111 (pathlib's can raise)
        if not os.path.isfile(path):  # noqa: PTH113 (likewise)
            raise InputError(f"{where}: {str(path)[:500]} is not a file")
        if any(path.samefile(earlier) for earlier in self.files):
            raise InputError(f"{where}: {path} would extend itself")
        if len(self.files) > MAX_EXTENDED:
            raise InputError(f"{where}: a card can build on at most {MAX_EXTENDED} others")
        return self.merged(self._extended(self._read(path), path.parent), keys)


def _is_other_kind(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """`member` alone, for one, changes a published set and names no new kind."""
    kind, named = old.keys() & KIND_KEYS, new.keys() & KIND_KEYS
    lists_terms = any(isinstance(entry, dict | list) for entry in new.values())
    return named != kind if named or lists_terms else False


def _is_other_prior(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return "kind" in old and "kind" in new and str(old["kind"]).lower() != str(new["kind"]).lower()


def _convert(folder: Path, text: str) -> Any:
    """Numbers and null. `true` stays text, which switches accept and numbers do not."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if text in ("null", "Null", "NULL", "~"):
        return None
    if (number := parse_number(text)) is not None:
        return number
    placed = CardText(text)
    placed.folder = folder
    return placed
