"""Independent priors on the parameters: uniform, normal or log-normal, cut off at the bounds."""

from collections.abc import Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.parameters import LogNormal, Normal, Parameter


class Prior:
    """Densities are given up to a constant, so a uniform prior adds nothing inside its bounds."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.lower = np.array([-np.inf if entry.min is None else entry.min for entry in parameters])
        self.upper = np.array([np.inf if entry.max is None else entry.max for entry in parameters])
        shaped: list[tuple[int, float, float, bool]] = []
        for index, entry in enumerate(parameters):
            if isinstance(entry.prior, Normal):
                shaped.append((index, entry.prior.mean, entry.prior.sd, False))
            elif isinstance(entry.prior, LogNormal):
                shaped.append((index, np.log(entry.prior.median), entry.prior.sigma, True))
                self.lower[index] = max(self.lower[index], 0.0)
        self.shaped = np.array([entry[0] for entry in shaped], dtype=int)
        self._centres, self._widths = (np.array([entry[column] for entry in shaped]) for column in (1, 2))
        self._logarithmic = np.array([entry[3] for entry in shaped], dtype=bool)

    def contains(self, theta: Array) -> Array:
        return np.logical_and.reduce((theta >= self.lower) & (theta <= self.upper), axis=1)

    def penalty(self, theta: Array, shifts: Array | float = 0.0) -> tuple[Array, Array]:
        """-2 ln(density) inside the bounds, and its gradient. `shifts` moves the centres, in widths."""
        chosen = theta[:, self.shaped]
        scale = np.where(self._logarithmic, chosen, 1.0)
        logarithm = np.log(scale)
        pulls = (np.where(self._logarithmic, logarithm, chosen) - self._centres) / self._widths - shifts
        gradient = np.zeros_like(theta)
        gradient[:, self.shaped] = 2 * (pulls / self._widths + self._logarithmic) / scale
        return (pulls**2 + 2 * logarithm).sum(axis=1), gradient
