"""Tests of whether data sets agree, in a model that is linear in unit normal parameters."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import chdtrc

from mcmcpdf.arrays import Array

FALSE_ALARMS = 0.01  # the chance that any of a family of tests fails on consistent data

_MOST_SUSPECTS = 10
_OFFSET_PRIOR = 1e3  # the width that stands for a free normalisation


class SetTest(NamedTuple):
    """One set against what the others predict for it."""

    chi2: float  # the rise of the minimum when it joins them
    p_value: float
    offset: float  # of its normalisation, when that is left free
    offset_error: float

    @property
    def offset_p_value(self) -> float:
        """The chance of an offset this large, were the normalisation right."""
        return float(chdtrc(1, (self.offset / self.offset_error) ** 2))


class Suspect(NamedTuple):
    """A set that fails a test: by its overall normalisation, or by the scatter of its points."""

    number: int  # of the set, from 0
    kind: Literal["normalisation", "scatter"]
    test: SetTest  # once the earlier suspects are allowed for


class Solution(NamedTuple):
    """A fit of the linear model."""

    chi2: float
    values: Array
    covariance: Array


class LinearModel:
    """residuals = design @ parameters + noise, where the parameters and the noise are unit normal.

    Correlated errors are among the parameters. `levels` is each residual's change per unit of normalisation.
    """

    def __init__(self, residuals: Array, design: Array, levels: Array, slices: Sequence[slice]) -> None:
        self._size, self._slices = design.shape[1], slices
        self._table = np.hstack([design, np.zeros((len(design), len(slices))), residuals[:, None]])
        for number, points in enumerate(slices):
            self._table[points, self._size + number] = levels[points]
        self._gram = self._table.T @ self._table

    def solve(self, without: Sequence[int] = (), freed: Sequence[int] = ()) -> Solution:
        """The fit without some sets, and with the normalisations of others as its last parameters."""
        gram = self._gram.copy()
        for number in without:
            gram -= self._table[self._slices[number]].T @ self._table[self._slices[number]]
        used = [*range(self._size), *(self._size + number for number in freed)]
        prior = np.diag(np.repeat([1, _OFFSET_PRIOR**-2], [self._size, len(freed)]))
        curvature = gram[np.ix_(used, used)] + prior
        # Multiplying by the inverse would lose all digits of χ² where some own errors are tiny.
        values, covariance = np.linalg.solve(curvature, gram[used, -1]), np.linalg.inv(curvature)
        return Solution(float(gram[-1, -1] - gram[used, -1] @ values), values, covariance)

    def test(self, number: int, without: Sequence[int] = (), freed: Sequence[int] = ()) -> SetTest:
        """One set against the rest, with some of them left out or freed as in `solve`."""
        others = [each for each in freed if each != number]
        rise = max(0.0, self.solve(without, freed).chi2 - self.solve([*without, number], freed).chi2)
        free, points = self.solve(without, [*others, number]), self._slices[number]
        p_value = float(chdtrc(points.stop - points.start, rise))
        return SetTest(rise, p_value, float(free.values[-1]), float(np.sqrt(free.covariance[-1, -1])))

    def suspects(self) -> list[Suspect]:
        """The sets that fail a test, worst first.

        One bad set strains its neighbours too, so a suspect is freed or left out before the next is sought.
        """
        found: list[Suspect] = []
        while len(found) < _MOST_SUSPECTS:
            without, freed = (
                [each.number for each in found if each.kind == kind] for kind in ("scatter", "normalisation")
            )
            candidates: list[tuple[float, float, Suspect]] = []
            for number in set(range(len(self._slices))).difference(without):
                test = self.test(number, without, freed)
                # The second entry decides where both p-values underflow: a free offset may explain it all.
                gain = (test.offset / test.offset_error) ** 2
                candidates.append((test.p_value, -test.chi2 / 2, Suspect(number, "scatter", test)))
                if number not in freed:
                    candidates.append((test.offset_p_value, -gain, Suspect(number, "normalisation", test)))
            if not candidates or min(candidates)[0] > FALSE_ALARMS / (2 * len(self._slices)):
                break
            found.append(min(candidates)[2])
        return found

    def pair_p_values(self) -> Array:
        """(sets, sets): whether two sets agree on what both measure; NaN on the diagonal.

        Along each pair of canonical variates, with correlation ρ, the two sets' difference z is unit normal.
        Σ ρ² z² is referred to the χ² law with its mean and variance (Satterthwaite, Biometrics Bull. 2, 110).
        """
        modes = []
        for points in self._slices:
            left, singular, right = np.linalg.svd(self._table[points, : self._size], full_matrices=False)
            spread = np.sqrt(1 + singular**2)
            modes.append(((singular / spread)[:, None] * right, self._table[points, -1] @ left / spread))
        p_values = np.where(np.eye(len(modes)), np.nan, 1.0)
        for first, second in combinations(range(len(modes)), 2):
            (ours, our_pulls), (theirs, their_pulls) = modes[first], modes[second]
            left, rho, right = np.linalg.svd(ours @ theirs.T, full_matrices=False)
            squares = (our_pulls @ left - right @ their_pulls) ** 2 / (2 * np.maximum(1 - rho, 1e-12))
            if (variance := (rho**4).sum()) > 0:
                mean = rho @ rho
                p_value = chdtrc(mean**2 / variance, rho**2 @ squares * mean / variance)
                p_values[first, second] = p_values[second, first] = p_value
        return p_values
