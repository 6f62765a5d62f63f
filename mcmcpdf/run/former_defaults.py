"""Continuing a job as an earlier release started it, where that had other defaults or read a set otherwise.

`output` is the job's folder, or None if nothing is continued. `prefix` comes before the card's keys in the
job's settings.
"""

import contextlib
from pathlib import Path

from mcmcpdf.card import Card
from mcmcpdf.data import Data
from mcmcpdf.errors import InputError
from mcmcpdf.run.building import card_job, read_data
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.store.folder import checkpoint_folders, read_job
from mcmcpdf.store.job import Job
from mcmcpdf.store.result import open_result
from mcmcpdf.upgrade import FORMER_DEFAULTS


def as_started(card: Card, output: Path | None, prefix: str = "") -> Card:
    """The card, with the former defaults that the job has for keys that the card does not give."""
    earlier = _earlier_job(output)
    stored = earlier.settings | earlier.targets if earlier else {}
    for name, former in FORMER_DEFAULTS.items():
        place, key = name.split(".")
        section, value = getattr(card, place), stored.get(prefix + name)
        if value in former and key not in section.model_fields_set:
            card = card.model_copy(update={place: section.model_copy(update={key: value})})
    return card


def read_as_started(session: Session, card: Card, output: Path | None, prefix: str = "") -> tuple[Card, Data]:
    """The card and its data, with `x_labels` for any set that the job took at its bins' labels."""
    data = read_data(session, card)
    if not (earlier := _earlier_job(output)) or not (changed := _changed_sets(card, data, earlier, prefix)):
        return card, data
    sets = tuple(
        each.model_copy(update={"x_labels": True}) if at in changed else each
        for at, each in enumerate(card.data.sets)
    )
    former = card.model_copy(update={"data": card.data.model_copy(update={"sets": sets})})
    former_data = read_data(session, former)
    if _changed_sets(former, former_data, earlier, prefix):
        return card, data  # The folder will refuse it, and name the change.
    session.progress.say(
        f"note: this job goes on as it began, with {', '.join(data.sets[at].name for at in changed)} at the "
        "x that labels each bin. A fresh run takes each point at its measured x, which is right."
    )
    return former, former_data


def _changed_sets(card: Card, data: Data, earlier: Job, prefix: str) -> list[int]:
    job = card_job("", card, data)
    now = job.format_1_hashes() if earlier.version == 1 else job.settings
    keys = enumerate(f"data.sets.{at}.points" for at in range(len(data.sets)))
    return [at for at, key in keys if earlier.settings.get(prefix + key, now[key]) != now[key]]


def _earlier_job(output: Path | None) -> Job | None:
    if output is None:
        return None
    for job in filter(None, map(read_job, checkpoint_folders(output))):
        return job
    with contextlib.suppress(InputError), open_result(output, updates=True) as result:
        return result.job
    return None
