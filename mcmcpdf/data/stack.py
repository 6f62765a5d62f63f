"""All sets of a fit as one list of points, with systematic sources merged by name."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.cache import digest
from mcmcpdf.data.dataset import DataSet, GridProcess, own_prefix
from mcmcpdf.records import record

# A family of fixed sources at least this large is replaced by its principal components, if they are fewer.
_LARGE_FAMILY = 50
# A mode this weak, in units of the diagonal variance, changes χ² by about as little.
_NEGLIGIBLE_VARIANCE = 1e-7
# nnpdf-data's legacy_dw variants add a 1 to the names that the legacy variants give the same sources.
_VARIANT_SUFFIX = re.compile(r"^((?:BCDMS|SLAC|NUTEV|CHORUSQED)[A-Z]+)1$|^(CHORUSSYS)_1(\d+)$")


@record
class Data:
    """The sets of a fit. Each array has a row for each point, in the order of the sets."""

    sets: tuple[DataSet, ...]

    @cached_property
    def slices(self) -> tuple[slice, ...]:
        """Where each set's points are."""
        edges = accumulate((len(data_set.values) for data_set in self.sets), initial=0)
        return tuple(slice(start, stop) for start, stop in pairwise(edges))

    @property
    def points(self) -> int:
        """The number of points."""
        return self.slices[-1].stop

    @cached_property
    def values(self) -> Array:
        """The measured values."""
        return np.concatenate([data_set.values for data_set in self.sets])

    @cached_property
    def statistical(self) -> Array:
        """The absolute statistical errors."""
        return np.concatenate([data_set.statistical for data_set in self.sets])

    @cached_property
    def uncorrelated_scaled(self) -> Array:
        """The absolute uncorrelated errors that are multiplicative."""
        return np.concatenate([data_set.uncorrelated_scaled for data_set in self.sets])

    @cached_property
    def uncorrelated_fixed(self) -> Array:
        """The absolute uncorrelated errors that are additive."""
        return np.concatenate([data_set.uncorrelated_fixed for data_set in self.sets])

    @cached_property
    def uncorrelated_theory(self) -> Array:
        """The part of the two uncorrelated errors, in quadrature, that is theory's and not experiment's."""
        return np.concatenate(
            [
                0 * one.values if one.uncorrelated_theory is None else one.uncorrelated_theory
                for one in self.sets
            ]
        )

    @cached_property
    def absolute(self) -> Array:
        """Where errors cannot follow the prediction: asymmetries, and values that are not positive."""
        asymmetry = [data_set.is_asymmetry for data_set in self.sets]
        return np.repeat(asymmetry, [len(data_set.values) for data_set in self.sets]) | (self.values <= 0)

    @property
    def sources(self) -> tuple[str, ...]:
        """The nuisance parameters. To combine these data with further sets, stack all of their sets anew."""
        return self._correlated[0]

    @property
    def correlated_scaled(self) -> Array:
        """Absolute shifts (points, sources) of the multiplicative errors."""
        return self._correlated[1]

    @property
    def correlated_fixed(self) -> Array:
        """Absolute shifts (points, sources) of the additive errors."""
        return self._correlated[2]

    @property
    def theoretical(self) -> Array:
        """Which sources are uncertainties of the prediction, such as a nuclear correction's."""
        return self._correlated[3]

    def fingerprint(self, hash_of: Callable[[DataSet], str] = digest) -> tuple[str, ...]:
        """A hash of each set's content, whatever its name and wherever its files lie."""
        return tuple(hash_of(_content(data_set)) for data_set in self.sets)

    @cached_property
    def _correlated(self) -> tuple[tuple[str, ...], Array, Array, Array]:
        own_names = [[common_name(name) for name in each.sources] for each in self.sets]
        names = list(dict.fromkeys(name for of_set in own_names for name in of_set))
        index = {name: column for column, name in enumerate(names)}
        scaled, fixed = np.zeros((2, self.points, len(names)))
        users: dict[int, list[int]] = defaultdict(list)
        for number, (data_set, rows) in enumerate(zip(self.sets, self.slices, strict=True)):
            columns = [index[name] for name in own_names[number]]
            scaled[rows, columns] = data_set.correlated * data_set.scaled
            fixed[rows, columns] = data_set.correlated * ~data_set.scaled
            for column in columns:
                users[column].append(number)

        of_theory = {common_name(name) for each in self.sets for name in each.theory_sources}
        theoretical = np.array([name in of_theory for name in names], dtype=bool)

        # A family is the purely fixed sources of one kind that the same sets use: a nuclear correction.
        families = defaultdict(list)
        for column in np.flatnonzero(~scaled.any(axis=0)).tolist():
            families[theoretical[column], *users[column]].append(column)
        keep = np.ones(len(names), dtype=bool)
        sigma = np.sqrt(np.concatenate([data_set.diagonal_variance for data_set in self.sets]))
        for family in (family for family in families.values() if len(family) >= _LARGE_FAMILY):
            modes = _principal_components(fixed[:, family], sigma)
            if (rank := modes.shape[1]) < len(family):
                label = f"{names[family[0]]} to {names[family[-1]]}"
                fixed[:, family[:rank]], keep[family[rank:]] = modes, False
                for mode, column in enumerate(family[:rank], 1):
                    names[column] = f"{label}, mode {mode}"
        kept = np.flatnonzero(keep)
        sources = tuple(names[column] for column in kept)
        return sources, scaled.take(kept, axis=1), fixed.take(kept, axis=1), theoretical[kept]


def common_name(source: str) -> str:
    """A source's name as all variants of nnpdf-data share it."""
    return _VARIANT_SUFFIX.sub(r"\1\2\3", source)


def _principal_components(columns: Array, sigma: Array) -> Array:
    """The fewest columns with the same covariance."""
    moved = columns.any(axis=1)
    sigma = np.maximum(sigma, 1e-3 * np.linalg.norm(columns, axis=1))  # a point may have no own error
    vectors, strengths, _ = np.linalg.svd(columns[moved] / sigma[moved, None], full_matrices=False)
    rank = np.count_nonzero(strengths**2 > _NEGLIGIBLE_VARIANCE)
    modes = np.zeros((len(columns), rank))
    modes[moved] = sigma[moved, None] * vectors[:, :rank] * strengths[:rank]
    return modes


def _content(data_set: DataSet) -> DataSet:
    process = data_set.process
    if isinstance(process, GridProcess):
        operands = tuple(
            tuple(replace(grid, name="", path="") for grid in operand) for operand in process.operands
        )
        process = replace(process, operands=operands)
    sources = tuple(name.replace(own_prefix(data_set.name), ":", 1) for name in data_set.sources)
    return replace(data_set, name="", process=process, sources=sources)
