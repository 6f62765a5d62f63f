"""Writing result.h5: one process lays the file out, and then each writer fills in its own chains."""

import json
import os
import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from mcmcpdf.analysis import Estimate
from mcmcpdf.arrays import Array, chunks
from mcmcpdf.card import Card
from mcmcpdf.card.published import PublishedCard
from mcmcpdf.files.atomic import atomic
from mcmcpdf.fitting.replicas import Replicas
from mcmcpdf.store.chains import ChainTable
from mcmcpdf.store.job import Job
from mcmcpdf.store.netcdf import add_dimension, add_record, add_variable, reserve_variable
from mcmcpdf.store.result import CUT_PREFIX, Checks
from mcmcpdf.upgrade import FORMAT_VERSION

if TYPE_CHECKING:
    from mcmcpdf.fitting.minima import Fit

_BYTES_AT_ONCE = 50_000_000
_PACKAGES = ("mcmcpdf", "numpy", "scipy", "iminuit", "h5py", "mpi4py", "schwimmbad", "nnpdf-data", "pineappl")


@dataclass(frozen=True)
class Contents:
    """`records` holds `data`, `state`, the `fit` if there is one, and whatever else `pack` takes."""

    card: Card | PublishedCard
    job: Job
    names: tuple[str, ...]
    seeds: tuple[int, ...]
    target_ess: float | None
    chains: ChainTable | None
    replicas: Replicas | None
    checks: Checks
    records: dict[str, Any]


def write_result(path: Path, contents: Contents, together: Callable[[Callable[[Any], None]], None]) -> None:
    """`together` calls a function on all workers with their communicator; only an MPI h5py can use that."""
    with atomic(path) as temporary:
        # Through a Python file, a full disk is one exception. HDF5's own driver also prints and crashes.
        with temporary.open("w+b") as stream:
            with h5py.File(stream, "w", track_order=True) as file:
                _lay_out(file, contents)
            _allocate(stream.fileno())
        if contents.chains:
            fill = partial(_fill, temporary, contents.chains, contents.checks.cut)
            if h5py.get_config().mpi:
                together(fill)
            else:
                fill(None)


def _allocate(descriptor: int) -> None:
    """Take the disk space for the chains now, so that no rank runs out in the middle of a collective call."""
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(descriptor, 0, os.fstat(descriptor).st_size)


def _fill(path: Path, chains: ChainTable, cut: int, writers: Any | None) -> None:
    """Whole rows are contiguous in the file, so MPI-IO needs no locks for them."""
    rank, size = (writers.rank, writers.size) if writers else (0, 1)
    driver = {"driver": "mpio", "comm": writers} if writers else {}
    # Only opening and closing are collective, and a rank that fails in between still closes with the others.
    with h5py.File(path, "r+", locking=False, **driver) as file:
        for block in chains.blocks()[rank::size]:
            rows = slice(block.chains.start, block.chains.stop)
            for column, values in _columns(block):
                values = values.view(np.int8) if values.dtype == bool else values
                file[column][rows] = values[:, cut:]
                if cut:
                    file[CUT_PREFIX + column][rows] = values[:, :cut]


def _columns(block: ChainTable) -> Iterator[tuple[str, Array]]:
    names = list(block.columns)
    for some in chunks(len(names), max(_BYTES_AT_ONCE // (8 * len(block.chains) * block.draws), 1)):
        yield from zip(names[some], block.read_columns(names[some]), strict=True)


def _lay_out(file: h5py.File, contents: Contents) -> None:
    versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in _PACKAGES}
    file.attrs.update(
        format_version=FORMAT_VERSION,
        card=contents.card.model_dump_json(),
        job=contents.job.to_json(),
        parameters=json.dumps(contents.names),
        seeds=json.dumps(contents.seeds),
        target_ess=json.dumps(contents.target_ess),
        versions=json.dumps(versions),
    )
    if chains := contents.chains:
        cut = contents.checks.cut
        _reserve_draws(file, "", chains, chains.draws - cut)
        if cut:
            _reserve_draws(file, CUT_PREFIX, chains, cut)
        _add_diagnostics(file.create_group("diagnostics", track_order=True), contents.checks.estimates)
    if contents.replicas:
        _add_replicas(file, contents.names, contents.replicas)
    if fit := contents.records.get("fit"):
        _add_fit(file.create_group("fit"), contents.names, fit)
    observed = file.create_group("observed_data")
    add_dimension(observed, "point", np.arange(contents.records["data"].points))
    add_variable(observed, "value", ("point",), contents.records["data"].values)
    for name, value in (contents.records | {"checks": contents.checks}).items():
        if value is not None:
            add_record(file.create_group(f"records/{name}"), value)


def _reserve_draws(file: h5py.File, prefix: str, chains: ChainTable, draws: int) -> None:
    for column, kind in chains.columns.items():
        group, name = (prefix + column).split("/", 1)
        if group not in file:
            add_dimension(file.create_group(group, track_order=True), "chain", np.array(chains.chains))
            add_dimension(file[group], "draw", np.arange(draws))
        reserve_variable(file[group], name, ("chain", "draw"), kind)


def _add_diagnostics(group: h5py.Group, estimates: dict[str, Estimate]) -> None:
    add_dimension(group, "quantity", tuple(estimates))
    for field, value in vars(estimates["chi2"]).items():
        if isinstance(value, float):
            add_variable(group, field, ("quantity",), np.array([vars(e)[field] for e in estimates.values()]))


def _add_replicas(file: h5py.File, names: tuple[str, ...], replicas: Replicas) -> None:
    values, stats = (file.create_group(name, track_order=True) for name in ("replicas", "replica_stats"))
    for group in (values, stats):
        add_dimension(group, "replica", np.arange(len(replicas.theta)))
    for name, column in zip(names, replicas.theta.T, strict=True):
        add_variable(values, name, ("replica",), column)
    for name in ("chi2", "converged", "attempts"):
        add_variable(stats, name, ("replica",), getattr(replicas, name))
    add_dimension(stats, "parameter", names)
    add_variable(stats, "centre", ("parameter",), replicas.centre)


def _add_fit(group: h5py.Group, names: tuple[str, ...], fit: "Fit") -> None:
    add_dimension(group, "parameter", names)
    add_dimension(group, "other_parameter", names)
    add_variable(group, "value", ("parameter",), fit.values)
    add_variable(group, "error", ("parameter",), fit.errors)
    add_variable(group, "covariance", ("parameter", "other_parameter"), fit.covariance)
    group.attrs.update(chi2=fit.chi2, valid=int(fit.valid))
