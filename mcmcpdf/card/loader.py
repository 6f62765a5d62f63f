"""From a YAML file or a dict to a `Card`, or to one message that names file, line and key."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mcmcpdf.card.card import Card
from mcmcpdf.card.extending import EXTENDS, UNNAMED, CardTree
from mcmcpdf.card.published import PublishedCard, names_a_set
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

# The path of a card, or what its YAML would hold. Paths in a dict start at the working directory.
CardSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
AnyCard = TypeVar("AnyCard", Card, PublishedCard)

VARIATIONS = "variations"
MAX_VARIATIONS = 100

_LISTED_KEYS = 3
_LEADING_PLACE = re.compile(r"(pdfs(?:\.[^.:]+)+(?=:)|\w+(?:\.\w+|\[\d+\])+):? ")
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


def load_card(source: CardSource, on_top: Mapping[str, Any] | None = None) -> Card:
    """The validated card of a fit. The keys `on_top` are merged in like those of a card that extends it."""
    tree, keys = _read(source, on_top)
    if names_a_set(keys):
        raise InputError(
            f"{tree.origin(keys['pdfs'], 'lhapdf')}: pdfs.lhapdf: a published set has nothing to fit; "
            "use predict, simulate, or run, which profiles or reweights it"
        )
    return _with_variations(tree, keys)


def load_any_card(source: CardSource, on_top: Mapping[str, Any] | None = None) -> Card | PublishedCard:
    """Like `load_card`, but its PDFs may also be a published set."""
    tree, keys = _read(source, on_top)
    return _validated(PublishedCard, tree, keys) if names_a_set(keys) else _with_variations(tree, keys)


def card_files(source: CardSource) -> list[Path]:
    """The card's own file, and those that it extends."""
    return CardTree(source).files


def card_name(source: CardSource) -> str:
    """What messages call the card."""
    return UNNAMED if isinstance(source, Mapping) else os.fspath(source)


def _read(source: CardSource, on_top: Mapping[str, Any] | None) -> tuple[CardTree, dict[str, Any]]:
    tree = CardTree(source)
    return tree, tree.merged(tree.keys, dict(on_top or {}))


def _with_variations(tree: CardTree, keys: dict[str, Any]) -> Card:
    card = _validated(Card, tree, keys)
    variations = {
        name: _validated(Card, tree, tree.merged(keys, entry), f" (in {VARIATIONS}.{name[:200]})")
        for name, entry in _variations(tree, keys).items()
    }
    return card.model_copy(update={VARIATIONS: variations}) if variations else card


def _variations(tree: CardTree, keys: dict[str, Any]) -> dict[str, dict[str, Any]]:
    found = keys.get(VARIATIONS) or {}
    if not isinstance(found, dict) or len(found) > MAX_VARIATIONS:
        cause = f"should be a mapping of at most {MAX_VARIATIONS} names to the keys that each changes"
        raise InputError(f"{tree.origin(keys, VARIATIONS)}: {VARIATIONS}: {cause}")
    for name, entry in found.items():
        if not (isinstance(entry, dict) and entry) or entry.keys() & {EXTENDS, VARIATIONS}:
            cause = f"should be a mapping of the keys that it changes, other than {EXTENDS} and {VARIATIONS}"
            raise InputError(f"{tree.origin(found, name)}: {VARIATIONS}.{str(name)[:200]}: {cause}")
    return {str(name): entry for name, entry in found.items()}


def _validated(kind: type[AnyCard], tree: CardTree, keys: dict[str, Any], remark: str = "") -> AnyCard:
    try:
        own = {key: value for key, value in keys.items() if key != VARIATIONS}
        return kind.model_validate(own, context={"folder": tree.folder})
    except ValidationError as error:
        raise InputError(_describe(tree, keys, error.errors(include_url=False)) + remark) from None


def _describe(tree: CardTree, keys: dict[str, Any], errors: list[ErrorDetails]) -> str:
    """Of the complaints about the first bad entry (one per type that it could have), the most specific."""
    located = [(error, *_locate(tree, keys, _steps(error))) for error in errors[:100]]
    first = located[0][1]
    error, place, where = max(
        (entry for entry in located if entry[1].startswith(first)),
        key=lambda entry: (len(entry[1]), not entry[0]["type"].endswith(("_type", "_parsing"))),
    )
    cause = _cause(error)
    is_placed = cause.startswith((place, re.sub(r"\[(\d+)]", r".\1", place)))
    return f"{where}: {cause}" if is_placed else f"{where}: {place[:200]}: {cause}"


def _steps(error: ErrorDetails) -> tuple[str | int, ...]:
    if error["type"] == "unknown_key":
        return (*error["loc"], error["ctx"]["key"])
    # Checks across sections start their message with the place.
    if not error["loc"] and (match := _LEADING_PLACE.match(_cause(error))):
        return tuple(int(step) if step.isdecimal() else step for step in re.findall(r"[^.\[\]]+", match[1]))
    return error["loc"]


def _locate(tree: CardTree, node: Any, steps: tuple[str | int, ...]) -> tuple[str, str]:
    """Follow the steps that exist in the file; the others name pydantic's attempts at a union."""
    place, where = "", tree.name
    for step in steps:
        if (isinstance(node, dict) and step in node) or (isinstance(node, list) and step in range(len(node))):
            place += f"[{step}]" if isinstance(node, list) else f".{step}"
            where = tree.origin(node, step, where)
            node = node[step]  # type: ignore[index]
    return place.removeprefix("."), where


def _cause(error: ErrorDetails) -> str:
    kind, message, value = error["type"], error["msg"], error["input"]
    if kind == "union_tag_not_found" and not isinstance(value, dict):
        kind = "model_attributes_type"  # as pydantic's later releases say themselves
    if kind == "missing":
        return f"the key '{error['loc'][-1]}' is missing"
    if kind == "unknown_key":
        further = () if error["loc"] else (EXTENDS,)
        return _unknown_key(str(error["ctx"]["key"]), (*error["ctx"]["valid"], *further))
    if kind == "union_tag_invalid":
        return f"its kind should be one of {error['ctx']['expected_tags']}, not {quoted(value['kind'])}"
    if kind == "value_error":
        return message.removeprefix("Value error, ")
    if value == "":
        return "has no value"
    cause = _CAUSES.get(kind) or re.sub(r"^\w+ (?=should)| after validation", "", message)
    return cause if isinstance(value, dict | list) else f"{cause}, not {quoted(value)}"


def _unknown_key(key: str, valid: tuple[str, ...]) -> str:
    by_lower_case = {each.lower(): each for each in valid}
    if not (similar := difflib.get_close_matches(key.lower()[:200], by_lower_case, n=1)):
        return f"unknown key; the valid ones here are {', '.join(valid)}"
    listed = f" (of {', '.join(valid)})" if 1 < len(valid) <= _LISTED_KEYS else ""
    return f"unknown key; the nearest valid one is '{by_lower_case[similar[0]]}'{listed}"
