"""An optional section that `true` turns on with its defaults."""

from typing import Any

from pydantic import BeforeValidator

_WORDS: dict[str, Any] = {"true": {}, "yes": {}, "on": {}, "": {}, "false": None, "no": None, "off": None}


def _switched(value: Any) -> Any:
    if not isinstance(value, str | bool):
        return value
    if (word := str(value).lower()) not in _WORDS:
        raise ValueError("should be true, false or a mapping of settings")
    return _WORDS[word]


SWITCH = BeforeValidator(_switched)


def _switched_on(value: Any) -> Any:
    if (settings := _switched(value)) is None:
        raise ValueError("cannot be off: leave it out, and list each flavour's terms")
    return settings


# The same for the key that selects a kind of `pdfs`.
KIND_SWITCH = BeforeValidator(_switched_on)
