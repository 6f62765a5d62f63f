"""The members of a profiled or reweighted set, as sums of the original's, on the original's grid."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from mcmcpdf.analysis import ONE_SIGMA
from mcmcpdf.arrays import Array, chunks
from mcmcpdf.data.lhapdf.files import Member
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import parse_number
from mcmcpdf.studies.export.choice import DEFAULT_SAMPLES, check_count
from mcmcpdf.studies.export.tables import Kind, MemberTable, SetTables, Subgrid
from mcmcpdf.studies.members import principal_weights
from mcmcpdf.studies.published.pdf_set import LhapdfSet
from mcmcpdf.studies.published.updated_set import UpdatedSet

_OF_THE_ORIGINAL = (
    "SetDesc",
    "SetIndex",
    "Authors",
    "Reference",
    "DataVersion",
    "PdfType",
    "PdfDesc",
    "MemDesc",
)
_COMPACT_FLAVOURS = ("g", "uv", "dv", "ubar", "dbar", "s", "sbar", "u", "d")
_ERROR_TYPES = {
    "posterior": "replicas",
    "replicas": "replicas",
    "hessian": "hessian",
    "compact": "symmhessian",
}


def updated_tables(result: UpdatedSet, kind: Kind, count: int | None) -> SetTables:
    """The set's variations of parameters, such as α_s, follow the new members at their old distance."""
    original, errors = result.before, result.before.errors
    weights = _weights(result, kind, count)
    # Pairs keep the original's confidence level, so that data without weight leave the set as it was.
    sigmas = errors.sigmas if kind == "hessian" else 1.0
    each = np.eye(original.size)
    offsets = (each[1 + errors.core :] - each[0]) * sigmas / errors.sigmas
    central = original.members[0].metadata
    info = {key: _plain(value) for key, value in central.entries.items() if key not in _OF_THE_ORIGINAL}
    info |= {
        "NumMembers": len(weights) + len(offsets),
        "ErrorType": "+".join([_ERROR_TYPES[kind], *map("*".join, errors.variations)]),
        "ErrorConfLevel": round(
            central.number("ErrorConfLevel", 100 * ONE_SIGMA) if kind == "hessian" else 100 * ONE_SIGMA, 6
        ),
    }
    return SetTables(info, _members(original, np.vstack([weights, weights[0] + offsets]), len(weights)))


def _weights(result: UpdatedSet, kind: Kind, count: int | None) -> Array:
    """(new members, original members)."""
    each = np.eye(result.before.size)
    if kind == "hessian" and not result.is_profiled:
        raise InputError("a reweighted set has no Hessian pairs; --kind compact gives symmetric ones")
    available = int(min(result.verdict.ess, len(result)) / 2) if result.is_profiled else len(result)
    check_count(kind, count, max(available, DEFAULT_SAMPLES * result.is_profiled), len(result.names))
    if kind == "hessian":
        # The covariance's symmetric root has the axes that lie nearest to the original eigenvectors.
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(result.theta.T)))
        steps = result.before.errors.sigmas * axes * np.sqrt(variances.clip(0)) @ axes.T
        pairs = np.stack([steps, -steps], axis=1).reshape(-1, len(steps))
        return result.from_members(each, result.theta.mean(axis=0) + np.vstack([0 * steps[0], pairs]))
    if kind != "compact":
        default = DEFAULT_SAMPLES if result.is_profiled else len(result)
        samples = result.thinned(count or default).from_members(each)
        return np.vstack([samples.mean(axis=0), samples])
    samples = result.from_members(each)
    if count or not result.is_profiled:
        return principal_weights(result, _COMPACT_FLAVOURS, result.theory.tables.q2_min, count) @ samples
    # With all principal components of the weights themselves, every mean and covariance is exact.
    variances, axes = np.linalg.eigh(np.cov(samples.T))
    kept = np.flatnonzero(variances > 1e-12 * variances[-1])[::-1]
    return samples.mean(axis=0) + np.vstack([0 * each[0], (axes[:, kept] * np.sqrt(variances[kept])).T])


def _plain(value: Any) -> Any:
    """A key's text as the number that it spells, if it does."""
    if isinstance(value, list):
        return [_plain(each) for each in value]
    number = parse_number(value) if isinstance(value, str) else None
    return value if number is None else int(number) if value.lstrip("+-").isdecimal() else number


def _inside_subgrids(q: Array) -> Array:
    """Q² at the knots, with the two copies of a threshold on their own sides of it."""
    return q**2 * (1 - 1e-12 * (np.diff(q, append=0) == 0))


def _on_grid(original: LhapdfSet, grid: Member) -> Array:
    """(members, x, q, flavour). Members with thresholds of their own are interpolated."""
    shared = (grid.x.tobytes(), grid.q.tobytes(), grid.flavours)
    if all((each.x.tobytes(), each.q.tobytes(), each.flavours) == shared for each in original.members):
        return np.array([each.values for each in original.members])
    return np.moveaxis(original.partons(grid.flavours, grid.x[:, None], _inside_subgrids(grid.q)), 1, -1)


def _members(original: LhapdfSet, weights: Array, first_variation: int) -> Iterator[MemberTable]:
    grid = original.members[0]
    values = _on_grid(original, grid)
    couplings = original.alpha_s(np.append(grid.metadata.number("MZ") ** 2, _inside_subgrids(grid.q)))
    edges = [0, *(1 + np.flatnonzero(np.diff(grid.q) == 0)), len(grid.q)]
    for rows in chunks(len(weights), 32):
        for number, table in enumerate(np.tensordot(weights[rows], values, 1), rows.start):
            keys: dict[str, Any] = {"PdfType": "central"} if number >= first_variation else {}
            if np.ptp(couplings, axis=0).any():
                at_mz, *at_knots = (weights[number] @ couplings).round(9).tolist()
                keys |= {
                    "AlphaS_MZ": at_mz,
                    "AlphaS_Type": "ipol",
                    "AlphaS_Qs": grid.q.tolist(),
                    "AlphaS_Vals": at_knots,
                }
            subgrids = [
                Subgrid(grid.x, grid.q[a:b], grid.flavours, table[:, a:b]) for a, b in pairwise(edges)
            ]
            yield MemberTable(number, keys, subgrids)
