"""YAML as nested dicts and lists, with limits on nesting and aliases.

The tree is built straight from libyaml's events, which is several times faster than PyYAML's loaders and
stops at a limit before the rest is read. Scalars stay text unless the caller converts them, so YAML 1.1's
surprises (`1e-3` is text, `no` is false, `010` is 8) do not arise.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import yaml

from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted, read_text

MAX_DEPTH = 20
MAX_ALIASED_NODES = 20_000

# The line of each entry, by the identity of its dict or list and its key or index.
Lines = dict[tuple[int, str | int], int]


def read_yaml(
    path: Path, max_bytes: int, convert: Callable[[str], Any] = str, lines: Lines | None = None
) -> Any:
    """The file's one document, or None if it has none. `lines`, if given, is filled."""
    return parse_yaml(path, read_text(path, max_bytes), convert, lines)


def parse_yaml(path: Path, text: str, convert: Callable[[str], Any] = str, lines: Lines | None = None) -> Any:
    """As `read_yaml`, for text that is read already. `path` serves the messages."""
    parser = yaml.CBaseLoader(text.replace("\N{NO-BREAK SPACE}", " "))
    try:
        return _TreeBuilder(path, parser.get_event, convert, lines).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        hint = " (indent with spaces, not tabs)" if "cannot start any token" in str(error.problem) else ""
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}{context}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def _line(event: Any) -> int:
    return event.start_mark.line + 1


class _TreeBuilder:
    def __init__(
        self, path: Path, next_event: Callable[[], Any], convert: Callable[[str], Any], lines: Lines | None
    ) -> None:
        self.path, self.next_event, self.convert, self.lines = path, next_event, convert, lines
        self.anchors: dict[str, Any] = {}
        self.aliased_nodes = 0

    def refuse(self, event: Any, cause: str) -> NoReturn:
        raise InputError(f"{self.path}, line {_line(event)}: {cause}")

    def document(self) -> Any:
        self.next_event()
        if isinstance(self.next_event(), yaml.StreamEndEvent):
            return None
        tree = self.node(self.next_event(), 0)
        self.next_event()
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if not isinstance(event, yaml.DocumentStartEvent | yaml.DocumentEndEvent) and (
                getattr(event, "value", None) != ""
            ):
                self.refuse(event, "a second YAML document starts here; remove the '---' above it")
        return tree

    def node(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = self.convert(event.value)
        elif kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                self.refuse(event, f"the alias {quoted(event.anchor)} refers to itself or to no anchor above")
            self.count(self.anchors[event.anchor], event, depth)
            return self.anchors[event.anchor]
        else:
            self.check_depth(event, depth)
            value = self.mapping(depth + 1) if kind is yaml.MappingStartEvent else self.sequence(depth + 1)
        if event.anchor is not None:
            self.anchors[event.anchor] = value
        return value

    def check_depth(self, event: Any, depth: int) -> None:
        if depth >= MAX_DEPTH:
            self.refuse(event, f"nested more than {MAX_DEPTH} levels deep")

    def count(self, value: Any, event: Any, depth: int) -> None:
        """Charge an alias for everything that it stands for, long text included."""
        self.aliased_nodes += 1 + (len(value) // 20 if isinstance(value, str) else 0)
        if self.aliased_nodes > MAX_ALIASED_NODES:
            self.refuse(event, f"aliases expand to more than {MAX_ALIASED_NODES} entries")
        if isinstance(value, dict | list):
            self.check_depth(event, depth)
            for entry in (*value, *value.values()) if isinstance(value, dict) else value:
                self.count(entry, event, depth + 1)

    def sequence(self, depth: int) -> list[Any]:
        entries: list[Any] = []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            if self.lines is not None:
                self.lines[id(entries), len(entries)] = _line(event)
            entries.append(self.node(event, depth))
        return entries

    def mapping(self, depth: int) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        while isinstance(event := self.next_event(), yaml.ScalarEvent):
            key = event.value
            if key in entries:
                self.refuse(event, f"the key {quoted(key)} is given twice")
            if self.lines is not None:
                self.lines[id(entries), key] = _line(event)
            entries[key] = self.node(self.next_event(), depth)
        if type(event) is not yaml.MappingEndEvent:
            self.refuse(event, "a key must be a plain word")
        merged = entries.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                self.refuse(event, "'<<' merges only mappings")
            for key, value in defaults.items():
                entries.setdefault(key, value)
        return entries
