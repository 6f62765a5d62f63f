"""The base of every section of a run card."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic.fields import FieldInfo
from pydantic_core import PydanticCustomError


class Section(BaseModel):
    """Immutable, with no unknown keys and no NaN or infinite numbers. Choices take any letter case."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _read_as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        valid, entries = (*fields, *cls._valid_keys(given)), {}
        for key, value in given.items():
            if key not in valid:
                # The loader looks for the nearest key, and only for the one error that it shows.
                context = {"key": key, "valid": valid}
                raise PydanticCustomError("unknown_key", "unknown key '{key}'", context)
            field = fields.get(key)
            is_empty_section = field and value == "" and isinstance(field.default, Section)
            if not is_empty_section:
                entries[key] = _as_chosen(field, value) if field else value
        return entries

    @classmethod
    def _valid_keys(cls, given: Mapping[Any, Any]) -> tuple[str, ...]:
        """The keys that it takes besides its fields."""
        return ()


def _as_chosen(field: FieldInfo, value: Any) -> Any:
    """A choice in the field's own spelling, also where it picks one of several kinds of section."""
    if isinstance(value, str):
        return _choices(field.annotation).get(value.lower(), value)
    if isinstance(value, list) and (choices := _choices(field.annotation)):
        return [choices.get(word.lower(), word) if isinstance(word, str) else word for word in value]
    tag = field.discriminator
    if isinstance(tag, str) and isinstance(value, dict) and tag in value:
        for kind in get_args(field.annotation):
            value = value | {tag: _as_chosen(kind.model_fields[tag], value[tag])}
    return value


def _choices(annotation: Any) -> dict[str, str]:
    """The words that a field accepts, by their lower case."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Literal:
        return {word.lower(): word for word in arguments if isinstance(word, str)}
    return {lower: word for argument in arguments for lower, word in _choices(argument).items()}


class CardText(str):
    """Text that knows the folder of the file it stands in, since one card may extend another elsewhere."""

    folder: Path


def folder_of(given: Any, info: ValidationInfo) -> Path:
    """Where a relative path starts: at the file that gives it. `given` is the value before validation."""
    return given.folder if isinstance(given, CardText) else (info.context or {}).get("folder", Path.cwd())


def _from_card_folder(given: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Path:
    path = validate(given)
    if "\0" in str(path):
        raise ValueError("a path cannot hold a NUL character")
    if path.is_absolute():
        return path
    expanded = os.path.expanduser(path)  # noqa: PTH111 (pathlib's can raise)
    return Path(os.path.realpath(folder_of(given, info) / expanded))


# A path in a card: a relative one starts at the folder of the file that gives it.
CardPath = Annotated[Path, WrapValidator(_from_card_folder)]

# A list whose brackets may be left out if it has one entry.
ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
