"""Which public files a card lacks, and where each comes from."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

from mcmcpdf.card import Card
from mcmcpdf.card.published import PublishedCard
from mcmcpdf.data.lhapdf.files import find_set
from mcmcpdf.data.loading import load_data, missing_files
from mcmcpdf.errors import InputError
from mcmcpdf.files.data_folders import Kind

CATALOGUE = Path(__file__).with_name("public_files.tsv")

_GRID_SUFFIX = ".pineappl.lz4"
_OTHER_GRIDS = "NNPDF/theories/59bb2eccb376a10049f8c57eda3b3fb25c422e59/data/grids/400/"
_SET_NAME = re.compile(r"\w[\w.+-]{0,199}", re.ASCII)


@dataclass(frozen=True)
class PublicFile:
    """A grid, a grid's factors or an LHAPDF set. `place` is its address below the server's."""

    kind: Kind
    name: str
    place: str
    sha256: str | None = None
    rows: slice | None = None  # a grid's factors are these rows of a file for its whole data set


def lacking(card: Card | PublishedCard) -> list[PublicFile]:
    """What the card and its variations need, and neither their folders nor `data_folders` hold.

    Grids that the catalogue does not list are tried in NNPDF's theory 400. Such factors do not exist.
    """
    cards = [card, *card.variations.values()] if isinstance(card, Card) else [card]
    listed = _catalogue()
    found = []
    for name in dict.fromkeys(name for each in cards for name in missing_files(each.data)):
        if name in listed:
            found.append(listed[name])
        elif name.endswith(_GRID_SUFFIX):
            if Path(name).name != name:
                raise InputError(f"{name}: the name of a grid cannot hold a folder")
            found.append(PublicFile("grids", name, _OTHER_GRIDS + name))
    if isinstance(card, PublishedCard):
        locations = dict.fromkeys((*card.pdfs.lhapdf, *(card.pdfs.alpha_s_sets or ())))
        found += filter(None, map(_lacking_set, locations))
    return found


def can_do_without(card: Card | PublishedCard, absent: list[PublicFile]) -> bool:
    """Whether these are grids of sets that drop some points, and so may not need them."""
    try:
        return all(file.kind == "grids" for file in absent) and bool(load_data(card.data))
    except InputError:
        return False


def _lacking_set(location: Path) -> PublicFile | None:
    try:
        find_set(location)
    except InputError:
        if not _SET_NAME.fullmatch(name := str(location)):
            raise InputError(
                f"{location}: no such LHAPDF set; to download one, give its name alone"
            ) from None
        return PublicFile("lhapdf", name, f"{name}.tar.gz")
    return None


def _catalogue() -> dict[str, PublicFile]:
    with CATALOGUE.open(encoding="utf-8") as file:
        return {row["name"]: _listed(**row) for row in csv.DictReader(file, delimiter="\t")}


def _listed(name: str, place: str, sha256: str, rows: str) -> PublicFile:
    if not rows:
        return PublicFile("grids", name, place, sha256)
    first, last = map(int, rows.split("-"))
    return PublicFile("kfactors", name, place, sha256, slice(first, last + 1))
