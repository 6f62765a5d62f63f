"""Kinematic cuts, whose limits are inclusive, and points that the card excludes."""

from collections.abc import Mapping

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.data import Cuts, SetSettings
from mcmcpdf.data.dataset import DataSet, DisProcess
from mcmcpdf.data.dis import w_squared
from mcmcpdf.errors import InputError
from mcmcpdf.files.text import quoted

# Keeps a point that lies on a limit but was computed, like W² or a bin's centre.
_ROUNDING = 1e-12


def included_points(data_set: DataSet, settings: SetSettings) -> Array:
    """A mask of the points that the set's `exclude` leaves."""
    rows = data_set.rows
    keep = np.ones(len(rows), dtype=bool)
    for points in settings.excluded:
        if points[-1] > rows[-1]:
            raise InputError(
                f"{data_set.name}: exclude names point {points[-1]}, but its points are 0 to {rows[-1]}"
            )
        keep &= (rows < points.start) | (rows >= points.stop)
    if not keep.any():
        raise InputError(f"{data_set.name}: exclude leaves no points; remove the set instead")
    return keep


def passing_points(data_set: DataSet, common: Cuts, own: Mapping[str, float]) -> Array:
    """A mask. The common cuts apply to deep-inelastic sets only, and a set's own limit replaces theirs."""
    variables = dict(data_set.kinematics)
    limits = dict(own)
    if isinstance(data_set.process, DisProcess):
        variables["w2"] = w_squared(variables["x"], variables["q2"])
        # A structure function without y has nothing to cut.
        limits = {key: limit for key, limit in common if limit is not None and key[:-4] in variables} | limits
    keep = np.ones(len(data_set.values), dtype=bool)
    for key, limit in limits.items():
        if key[:-4] not in variables:
            known = ", ".join(variables) or "none"
            raise InputError(f"{data_set.name}: cannot cut on {quoted(key[:-4])}; its variables are: {known}")
        values, margin = variables[key[:-4]], _ROUNDING * abs(limit)
        keep &= values >= limit - margin if key.endswith("_min") else values <= limit + margin
    if not keep.any():
        described = ", ".join(f"{key}: {limit:g}" for key, limit in limits.items())
        raise InputError(
            f"{data_set.name}: the cuts ({described}) leave no points; loosen them or remove the set"
        )
    return keep
