"""Reading the card that a result holds. It was valid when the run was made, and stays so."""

import contextlib
import json
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import ValidationError
from pydantic_core import SchemaValidator, core_schema

from mcmcpdf import upgrade
from mcmcpdf.card.loader import AnyCard

_LIMITS = {"ge", "gt", "le", "lt", "min_length", "max_length", "pattern"}


def stored_card(text: str, kind: type[AnyCard]) -> AnyCard:
    """The card from its JSON text, also if today's limits and checks would refuse it as a new one."""
    text = json.dumps(upgrade.card(json.loads(text)))
    with contextlib.suppress(ValidationError):
        return kind.model_validate_json(text)
    return SchemaValidator(_without_checks(kind.__pydantic_core_schema__)).validate_json(text)


def _without_checks(schema: Any) -> Any:
    """A copy of a pydantic core schema that still converts types, but has no limits and no refusals."""
    if isinstance(schema, list):
        return [_without_checks(entry) for entry in schema]
    if not isinstance(schema, dict):
        return schema
    if not isinstance(kind := schema.get("type"), str):  # a mapping of fields or of choices
        return {key: _without_checks(entry) for key, entry in schema.items()}
    copy = {
        key: entry if key in ("default", "metadata", "function") else _without_checks(entry)
        for key, entry in schema.items()
        if key not in _LIMITS
    }
    if kind == "model":  # pydantic would reuse the class's own validator
        build = partial(_construct, schema["cls"])
        return core_schema.no_info_after_validator_function(build, copy["schema"], ref=schema.get("ref"))
    if kind == "model-fields" and "extras_schema" in copy:  # This was in the class's configuration.
        copy["extra_behavior"] = "allow"
    if kind == "function-after":
        copy["function"] = copy["function"] | {"function": partial(_tolerant, copy["function"]["function"])}
    return copy


def _construct(cls: Any, validated: tuple[dict[str, Any], Any, set[str]]) -> Any:
    fields, extra, given = validated
    return cls.model_construct(given, **fields, **extra or {})


def _tolerant(check: Callable[..., Any], value: Any, *info: Any) -> Any:
    with contextlib.suppress(ValueError):
        return check(value, *info)
    return value
