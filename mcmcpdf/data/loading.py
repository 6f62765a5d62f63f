"""From the card's `data:` section to `Data`."""

from collections import Counter
from dataclasses import astuple, replace
from functools import partial

import numpy as np

from mcmcpdf.arrays import Map
from mcmcpdf.cache import cached, digest, file_digest
from mcmcpdf.card.data import DataSettings, SetSettings
from mcmcpdf.data.columns import MAX_FILE_BYTES, MAX_POINTS, MAX_SOURCES
from mcmcpdf.data.covariance import add_covariance, read_covariance, with_diagonal, without_errors
from mcmcpdf.data.cuts import passing_points
from mcmcpdf.data.dataset import DataSet, DisProcess
from mcmcpdf.data.dis import check_range
from mcmcpdf.data.formats.commondata import read_commondata
from mcmcpdf.data.formats.commondata_metadata import METADATA
from mcmcpdf.data.formats.csv_table import read_csv
from mcmcpdf.data.formats.xfitter import read_xfitter
from mcmcpdf.data.formats.xfitter_header import HEADER_START
from mcmcpdf.data.grids import attach_grids
from mcmcpdf.data.stack import Data
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import check_file, quoted, read_text

MAX_POINTS_TIMES_SOURCES = 30_000_000


def load_data(settings: DataSettings, map: Map = map) -> Data:
    """Read, cut and check every set, one task each."""
    sets = []
    for outcome in map(partial(_load_or_explain, settings), settings.sets):
        if isinstance(outcome, str):
            raise InputError(outcome)
        sets.append(outcome)
        _check_size(sets)
    _refuse_duplicates(sets)
    _refuse_two_forms(sets)
    _refuse_respelled_sources(sets)
    return Data(tuple(sets))


def _load_or_explain(common: DataSettings, settings: SetSettings) -> DataSet | str:
    """A refusal comes back as its message, so that the first in the card wins on any number of ranks."""
    try:
        return _load_set(common, settings)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename}: {error.strerror}"


def _load_set(common: DataSettings, settings: SetSettings) -> DataSet:
    data_set = _read(settings)
    origin, process = str(settings.path or data_set.name), data_set.process
    if isinstance(process, DisProcess):
        if settings.k_factors is not None:
            raise InputError(f"{origin}: k_factors apply only to sets computed from grids")
        check_range(origin, data_set, process)
    keep = passing_points(data_set, common.cuts, settings.cuts)
    if not isinstance(process, DisProcess):
        data_set = replace(data_set, process=attach_grids(data_set.name, process, settings, common.grids))
    points = data_set.rows[-1] + 1
    data_set = data_set.select(keep)
    if path := settings.covariance or settings.added_covariance:
        origin = str(path)
        covariance = read_covariance(path, points)[np.ix_(data_set.rows, data_set.rows)]
        data_set = add_covariance(
            without_errors(data_set) if settings.covariance else data_set, covariance, origin
        )
    return with_diagonal(data_set, origin)


def _read(settings: SetSettings) -> DataSet:
    path = settings.path
    if path is None or path.name == METADATA or path.is_dir():
        return read_commondata(settings)
    if settings.variant:
        raise InputError(f"{path}: only commondata sets have variants")
    check_file(path, MAX_FILE_BYTES)

    def parse() -> DataSet:
        text = read_text(path, MAX_FILE_BYTES)
        if not HEADER_START.search(text):
            return read_csv(path, text, settings)
        for key in settings.dis_keys + ["grids"] * bool(settings.grids):
            raise InputError(f"{path}: an xFitter file defines its observable; remove {key} from the card")
        return read_xfitter(path, text)

    described = settings.model_dump_json(include={*settings.dis_keys, "grids", "operation"})
    data_set = cached("table", (file_digest(path), path.stem, described), parse)
    return replace(data_set, name=settings.name or data_set.name)


def _check_size(sets: list[DataSet]) -> None:
    points = sum(len(data_set.values) for data_set in sets)
    sources = len({name for data_set in sets for name in data_set.sources})
    if points > MAX_POINTS or sources > MAX_SOURCES or points * sources > MAX_POINTS_TIMES_SOURCES:
        raise InputError(
            f"{sets[-1].name}: this set brings the data to {points} points and {sources} sources; the limits "
            f"are {MAX_POINTS}, {MAX_SOURCES} and {MAX_POINTS_TIMES_SOURCES} for their product"
        )


def _refuse_respelled_sources(sets: list[DataSet]) -> None:
    """Two sets that mean to share a source would otherwise be fitted as independent."""
    first: dict[str, tuple[str, str]] = {}
    for data_set in sets:
        for source in data_set.sources:
            spelling, owner = first.setdefault(source.lower(), (source, data_set.name))
            if spelling != source and owner != data_set.name:
                raise InputError(
                    f"{data_set.name}: the source {quoted(source)} is {quoted(spelling)} in {owner}; "
                    "spell them alike to share it, or else name them apart"
                )


def _refuse_two_forms(sets: list[DataSet]) -> None:
    """nnpdf-data's HEPDATA sets rebin the other set in their folder, so the two share no points."""
    for name in (each.name for each in sets if each.name.endswith("-HEPDATA")):
        for other in sets:
            if other.name != name and other.name.rpartition("_")[0] == name.rpartition("_")[0]:
                raise InputError(
                    f"data.sets: {name} and {other.name} are two forms of one measurement; keep one of them"
                )


def _refuse_duplicates(sets: list[DataSet]) -> None:
    """Two sets are the same measurement if they share most of their points, even in different formats."""
    owners: dict[tuple[object, ...], int] = {}
    for index, data_set in enumerate(sets):
        process, kinematics = data_set.process, data_set.kinematics
        if isinstance(process, DisProcess):
            kind, place = digest(astuple(process)), (kinematics["x"], kinematics["q2"])
        else:
            kind, place = (
                digest([[grid.digest for grid in grids] for grids in process.operands]),
                (data_set.rows,) * 2,
            )
        rows = np.column_stack([*place, data_set.values]).tolist()
        shared = Counter(owners.setdefault((kind, *row), index) for row in rows)
        for other, count in shared.items():
            if other != index and 2 * count > min(len(rows), len(sets[other].values)):
                raise InputError(
                    f"data.sets[{index}] ({data_set.name}) repeats the points of data.sets[{other}] "
                    f"({sets[other].name}), which would count them twice"
                )
    for name, count in Counter(data_set.name for data_set in sets).items():
        if count > 1:
            raise InputError(
                f"data.sets: {count} sets are called {quoted(name)}; list each once, under its own name"
            )
