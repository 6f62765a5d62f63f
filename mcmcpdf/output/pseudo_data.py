"""The files of `simulate`: a table for each set, and a card that names them."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import yaml

from mcmcpdf.card.data import SetSettings
from mcmcpdf.data import Data
from mcmcpdf.data.formats.table_writer import write_table
from mcmcpdf.errors import InputError

CARD_NAME = "card.yaml"


def simulated_files(folder: Path, planned: Data) -> list[Path]:
    """Each set's table, and last the card."""
    stems = [re.sub(r"[^\w+-]+", "_", each.name)[:100] for each in planned.sets]
    if len({stem.lower() for stem in stems}) < len(stems):
        stems = [f"{number}_{stem}" for number, stem in enumerate(stems, 1)]
    return [*(folder / f"{stem}.csv" for stem in stems), folder / CARD_NAME]


def write_simulated(
    folder: Path, data: Data, settings: Sequence[SetSettings], card: Path, origin: str
) -> None:
    """The new card extends `card`, with these tables for its sets. `origin` is its first line."""
    files = simulated_files(folder, data)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as staging:
            entries = [
                write_table(Path(staging, file.name), each, own) | {"path": file.name}
                for file, each, own in zip(files, data.sets, settings, strict=False)
            ]
            keys = {"extends": os.path.relpath(card.resolve(), folder.resolve()), "data": {"sets": entries}}
            text = yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, allow_unicode=True)
            Path(staging, CARD_NAME).write_text(f"# {' '.join(origin.split())}\n{text}", encoding="utf-8")
            for file in files:
                Path(staging, file.name).replace(file)
    except OSError as error:
        raise InputError(f"{folder}: cannot write the pseudo-data: {error.strerror}") from None
