"""From a YAML file to a `Card`, or to one message that names file, line and key."""

import os
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mcmcpdf.card.card import Card
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import MEGABYTE, nearest, parse_number, quoted
from mcmcpdf.files.yaml_tree import Lines, read_yaml

MAX_CARD_BYTES = MEGABYTE
MAX_CARD_ENTRIES = 20_000

_LISTED_KEYS = 3
_INTEGER = re.compile(r"[-+]?[0-9]{1,40}")
_LEADING_PLACE = re.compile(r"(\w+(?:\.\w+|\[\d+\])+):? ")
_CAUSES = {
    "model_type": "should be a mapping of keys to values",
    "model_attributes_type": "should be a mapping such as {kind: normal, mean: 0, sd: 1}",
    "union_tag_not_found": "the key 'kind' is missing",
    "dict_type": "should be a mapping of keys to values",
    "tuple_type": "should be a list",
    "path_type": "should be a path",
    "float_parsing": "should be a number",
    "int_parsing": "should be a whole number",
    "int_from_float": "should be a whole number",
}


def load_card(path: str | os.PathLike[str]) -> Card:
    path = Path(path)
    lines: Lines = {}
    tree = read_yaml(path, MAX_CARD_BYTES, _convert, lines)
    if not isinstance(tree, dict):
        raise InputError(f"{path}: a run card is a YAML mapping with the keys data, pdfs and parameters")
    if len(lines) > MAX_CARD_ENTRIES:
        raise InputError(f"{path}: more than the limit of {MAX_CARD_ENTRIES} entries")
    try:
        return Card.model_validate(tree, context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise InputError(_describe(path, tree, lines, error.errors(include_url=False))) from None


def _convert(text: str) -> Any:
    """Numbers and null. `true` stays text, which switches accept and numbers do not."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if text in ("null", "Null", "NULL", "~"):
        return None
    number = parse_number(text)
    return text if number is None else number


def _describe(path: Path, tree: Any, lines: Lines, errors: list[ErrorDetails]) -> str:
    """Of the complaints about the first bad entry (one per type that it could have), the most specific."""
    located = [(error, *_locate(tree, lines, _steps(error))) for error in errors[:100]]
    first = located[0][1]
    error, place, line = max(
        (entry for entry in located if entry[1].startswith(first)),
        key=lambda entry: (len(entry[1]), not entry[0]["type"].endswith(("_type", "_parsing"))),
    )
    where = f"{path}, line {line}" if line else str(path)
    cause = _cause(error)
    is_placed = cause.startswith((place, re.sub(r"\[(\d+)]", r".\1", place)))
    return f"{where}: {cause}" if is_placed else f"{where}: {place[:200]}: {cause}"


def _steps(error: ErrorDetails) -> tuple[str | int, ...]:
    if error["type"] == "unknown_key":
        return (*error["loc"], error["ctx"]["key"])
    # Checks across sections start their message with the place.
    if not error["loc"] and (match := _LEADING_PLACE.match(_cause(error))):
        return tuple(int(step) if step.isdecimal() else step for step in re.findall(r"\w+", match[1]))
    return error["loc"]


def _locate(node: Any, lines: Lines, steps: tuple[str | int, ...]) -> tuple[str, int | None]:
    """Follow the steps that exist in the file; the others name pydantic's attempts at a union."""
    place, line = "", None
    for step in steps:
        if (isinstance(node, dict) and step in node) or (isinstance(node, list) and step in range(len(node))):
            place += f"[{step}]" if isinstance(node, list) else f".{step}"
            line = lines.get((id(node), step), line)
            node = node[step]  # type: ignore[index]
    return place.removeprefix("."), line


def _cause(error: ErrorDetails) -> str:
    kind, message, value = error["type"], error["msg"], error["input"]
    if kind == "missing":
        return f"the key '{error['loc'][-1]}' is missing"
    if kind == "unknown_key":
        key, valid = error["ctx"]["key"], error["ctx"]["valid"]
        listed = f" (of {', '.join(valid)})" if 1 < len(valid) <= _LISTED_KEYS else ""
        return f"unknown key; the nearest valid one is '{nearest(key, valid)}'{listed}"
    if kind == "union_tag_invalid":
        return f"its kind should be one of {error['ctx']['expected_tags']}, not {quoted(value['kind'])}"
    if kind == "value_error":
        return message.removeprefix("Value error, ")
    if value == "":
        return "has no value"
    cause = _CAUSES.get(kind) or re.sub(r"^\w+ (?=should)| after validation", "", message)
    return cause if isinstance(value, dict | list) else f"{cause}, not {quoted(value)}"
