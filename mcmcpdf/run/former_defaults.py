"""Continuing a job that an earlier release started with other defaults."""

from pathlib import Path

from mcmcpdf.card import Card
from mcmcpdf.store.folder import checkpoint_folders, read_job
from mcmcpdf.upgrade import FORMER_DEFAULTS


def as_started(card: Card, output: Path, prefix: str = "") -> Card:
    """The card, with the defaults of the release that started the job in `output` where they have changed.

    `prefix` comes before the card's keys in that job's settings.
    """
    for earlier in filter(None, map(read_job, checkpoint_folders(output))):
        for name, former in FORMER_DEFAULTS.items():
            place, key = name.split(".")
            section, value = getattr(card, place), (earlier.settings | earlier.targets).get(prefix + name)
            if value in former and key not in section.model_fields_set:
                card = card.model_copy(update={place: section.model_copy(update={key: value})})
    return card
