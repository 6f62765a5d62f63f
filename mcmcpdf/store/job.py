"""What a folder was started with, to tell a resumed or extended job from a different one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from mcmcpdf.cache import digest, file_digest

CHECKPOINT_FORMAT = 1  # Releases share it, so that each resumes the jobs of earlier ones.
_MOST_NAMED = 5


@dataclass(frozen=True)
class Job:
    """`settings` (from `flatten`) must stay as they are. `targets` may be raised, and None is open-ended."""

    settings: dict[str, Any]
    targets: dict[str, int | None]
    labels: dict[str, str] = field(default_factory=dict, compare=False)  # what messages call a setting

    @property
    def key(self) -> str:
        return digest(sorted(self.settings.items()))[:12]

    def to_json(self) -> str:
        return json.dumps(vars(self), indent=1)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Job":
        return cls(**json.loads(text))

    def changes_from(self, earlier: "Job") -> str:
        """In words, what keeps this job from continuing `earlier`. Empty if nothing does."""
        changes = [
            _change(self.labels.get(name, name), earlier.settings.get(name), self.settings.get(name))
            for name in earlier.settings | self.settings
            if earlier.settings.get(name) != self.settings.get(name)
        ]
        for name, target in self.targets.items():
            before = earlier.targets.get(name)
            if before is not None and target is not None and target < before:
                changes.append(f"{name} was {before} and can only be raised, not lowered to {target}")
        more = len(changes) - _MOST_NAMED
        return "; ".join(changes[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")


def flatten(settings: dict[str, Any]) -> dict[str, Any]:
    """Nested settings as JSON values under dotted names. A file counts by its content, not its path."""
    return dict(_leaves("", settings))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list | tuple) and any(isinstance(item, dict | Path) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(f"{name}.{key}" if name else str(key), item)
    elif isinstance(value, Path):
        yield name, content(file_digest(value))
    elif value is not None:
        yield name, to_jsonable_python(value)


def content(fingerprint: str) -> str:
    """The value of a setting that stands for a file or a data set."""
    return f"content {fingerprint}"


def _change(name: str, before: Any, now: Any) -> str:
    if before is None:
        return f"{name} was added"
    if now is None:
        return f"{name} was removed"
    if str(now).startswith(content("")):
        return f"the content of {name} changed"
    return f"{name} was {before} and is now {now}"
