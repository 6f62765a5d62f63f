"""Hadronic cross sections as short sums of squares: the bilinear block of an operator."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.records import record


@record
class SumsOfSquares:
    """σ_p = Σ_k signs[p, k] (factors[p, k] · z)² for a few cross sections, given their set's features z."""

    factors: Array  # (cross sections, rank, features)
    signs: Array  # (cross sections, rank)

    def amplitudes(self, features: Array) -> Array:
        """factors · z, of shape (cross sections, rank, n), for features (features, n)."""
        count, rank, size = self.factors.shape
        return (self.factors.reshape(count * rank, size) @ features[:size]).reshape(count, rank, -1)


@record
class HadronicSet:
    """The cross sections of one set depend on the input only through its features, `basis` @ values."""

    basis: Array  # (features, F)
    parts: tuple[SumsOfSquares, ...]  # each is small enough for the processor's cache
    repeats: Array  # the rows that each cross section fills: a normalisation serves every bin


@record
class HadronicBlock:
    sets: tuple[HadronicSet, ...]

    @property
    def rows(self) -> int:
        return sum(int(one.repeats.sum()) for one in self.sets)

    def project(self, matrix: Array) -> "HadronicBlock":
        return HadronicBlock(tuple(replace(one, basis=one.basis @ matrix) for one in self.sets))

    def apply(self, values: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The rows (n, rows), and the map from their weights to a gradient by the values."""
        all_features = [one.basis @ values.T for one in self.sets]
        repeats = np.concatenate([one.repeats for one in self.sets])
        sums = []
        for one, features in zip(self.sets, all_features, strict=True):
            for part in one.parts:
                amplitudes = part.amplitudes(features)
                sums.append((part.signs[:, None] @ np.square(amplitudes, out=amplitudes))[:, 0])

        def pull_back(weights: Array) -> Array:
            # The amplitudes are computed again: keeping them would slow every call that needs no gradient.
            weights = 2 * np.add.reduceat(weights.T, np.cumsum(repeats) - repeats)
            gradient, start = np.zeros(values.shape), 0
            for one, features in zip(self.sets, all_features, strict=True):
                on_features = np.zeros_like(features)
                for part in one.parts:
                    count, rank, size = part.factors.shape
                    amplitudes = part.amplitudes(features)
                    amplitudes *= weights[start : start + count, None]
                    signed = (part.factors * part.signs[:, :, None]).reshape(count * rank, size)
                    on_features[:size] += signed.T @ amplitudes.reshape(count * rank, len(values))
                    start += count
                gradient += on_features.T @ one.basis
            return gradient

        return np.repeat(np.concatenate(sums), repeats, axis=0).T, pull_back
