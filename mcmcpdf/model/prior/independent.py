"""Independent priors on the parameters: uniform, normal or log-normal, cut off at the bounds."""

from collections.abc import Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.parameters import LogNormal, Normal, Parameter

_SMALLEST = 1e-30  # stands for zero under a log-normal prior, so that the logarithm is finite on the bound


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
                self.lower[index] = max(self.lower[index], _SMALLEST)
        self.shaped = np.array([entry[0] for entry in shaped], dtype=int)
        self.centres, self.widths = (np.array([entry[column] for entry in shaped]) for column in (1, 2))
        self.logarithmic = np.array([entry[3] for entry in shaped], dtype=bool)

    def contains(self, theta: Array) -> Array:
        return np.logical_and.reduce((theta >= self.lower) & (theta <= self.upper), axis=1)

    def pulls(self, theta: Array) -> Array:
        """How many widths each parameter in `shaped`, or its logarithm, is from its prior's centre."""
        chosen = theta[:, self.shaped]
        return (np.log(chosen, out=chosen, where=self.logarithmic) - self.centres) / self.widths

    def penalty(self, theta: Array, shifts: Array | None = None) -> tuple[Array, Array]:
        """-2 ln(density) inside the bounds, and its gradient.

        A replica's `shifts` move the centres, in widths. Its prior is a measurement of the parameter or its
        logarithm, so a log-normal's factor 1/θ is left out: without data, replicas then follow the prior.
        """
        scale, pulls = np.where(self.logarithmic, theta[:, self.shaped], 1.0), self.pulls(theta)
        pulls, jacobian = (pulls, self.logarithmic) if shifts is None else (pulls - shifts, 0)
        gradient = np.zeros_like(theta)
        gradient[:, self.shaped] = 2 * (pulls / self.widths + jacobian) / scale
        return (pulls**2 + 2 * jacobian * np.log(scale)).sum(axis=1), gradient
