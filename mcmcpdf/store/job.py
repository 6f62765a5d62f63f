"""What a folder was started with, to tell a resumed or extended job from a different one."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from mcmcpdf import upgrade
from mcmcpdf.card.compare import changes, flatten, in_words
from mcmcpdf.errors import InputError
from mcmcpdf.records import digest

_READ_ANEW = " (in its files or cuts, or because this release corrects how it is read: see the changelog)"


@dataclass(frozen=True, eq=False)
class Job:
    """`settings` (from `flatten`) must stay as they are. `targets` may be raised, and None is open-ended."""

    settings: dict[str, Any]
    targets: dict[str, int | None]
    labels: dict[str, str] = field(default_factory=dict)  # what messages call a setting
    defaults: frozenset[str] = frozenset()  # the settings that have their default values
    version: int = upgrade.FORMAT_VERSION
    format_1_hashes: Callable[[], dict[str, str]] = dict  # the settings that format 1 hashed differently

    @property
    def key(self) -> str:
        """The name of a new folder of checkpoints."""
        return digest(sorted(item for item in self.settings.items() if item[0] not in self.defaults))[:12]

    def with_settings(self, settings: dict[str, Any], defaults: Iterable[str] = ()) -> "Job":
        """This job with further settings, of which `defaults` have their default values."""
        return replace(self, settings=self.settings | flatten(settings), defaults=self.defaults | {*defaults})

    @classmethod
    def joined(cls, jobs: dict[str, "Job"]) -> "Job":
        """One job without targets that is made of several. The keys go before the names of their settings."""

        def gathered(part: Callable[[Job], dict[str, Any]]) -> dict[str, Any]:
            return {prefix + name: value for prefix, job in jobs.items() for name, value in part(job).items()}

        return cls(
            settings=gathered(lambda job: job.settings),
            targets={},
            labels=gathered(lambda job: job.labels),
            defaults=frozenset(gathered(lambda job: dict.fromkeys(job.defaults))),
            format_1_hashes=lambda: gathered(lambda job: job.format_1_hashes()),
        )

    def to_json(self) -> str:
        fields = {"settings": self.settings, "targets": self.targets, "labels": self.labels}
        return json.dumps({"version": self.version, **fields}, indent=1)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Job":
        """A job of this or an earlier release, with today's names for its settings."""
        stored = json.loads(text)
        if (version := stored.get("version", 1)) > upgrade.FORMAT_VERSION:
            raise InputError(f"has format {version}, from a later mcmcpdf: upgrade to read it")
        settings, targets, labels = (
            {new: value for old, value in stored[part].items() if (new := upgrade.setting(old))}
            for part in ("settings", "targets", "labels")
        )
        return cls(settings, targets, labels, version=version)

    def changes_from(self, earlier: "Job") -> str:
        """In words, what keeps this job from continuing `earlier`. Empty if nothing does."""
        former = self.format_1_hashes() if earlier.version == 1 else {}
        found = [
            str(change._replace(key=self.labels.get(change.key, change.key)))
            + (
                _READ_ANEW
                if change.key in former and change.key.endswith(".points") and change.before
                else ""
            )
            for change in changes(earlier.settings, self.settings | former)
            if not self._is_new_key(change.key, earlier)
        ]
        for name, target in self.targets.items():
            before = earlier.targets.get(name)
            if before is not None and target is not None and target < before:
                found.append(f"{name} was {before} and can only be raised, not lowered to {target}")
        return in_words(found)

    def _is_new_key(self, name: str, earlier: "Job") -> bool:
        """A key that the earlier release did not have means, at its default, what that release did."""
        return name in self.defaults and name not in earlier.settings
