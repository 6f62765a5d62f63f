"""Independent priors on the parameters: uniform, normal or log-normal, cut off at the bounds."""

from collections.abc import Sequence

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.card.parameters import Parameter

_SMALLEST = 1e-30  # stands for zero under a log-normal prior, so that the logarithm is finite on the bound


class Prior:
    """Densities are given up to a constant, so a uniform prior adds nothing inside its bounds.

    `shaped` lists the parameters whose prior is not uniform. For those, `centres` and `widths` describe the
    normal distribution of the parameter or, where `logarithmic`, of its logarithm.
    """

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.lower = np.array([-np.inf if entry.min is None else entry.min for entry in parameters])
        self.upper = np.array([np.inf if entry.max is None else entry.max for entry in parameters])
        bells = {index: bell for index, entry in enumerate(parameters) if (bell := entry.prior.bell)}
        self.shaped = np.array(list(bells), dtype=int)
        self.centres = np.array([bell.centre for bell in bells.values()])
        self.widths = np.array([bell.width for bell in bells.values()])
        self.logarithmic = np.array([bell.logarithmic for bell in bells.values()], dtype=bool)
        positive = self.shaped[self.logarithmic]
        self.lower[positive] = np.maximum(self.lower[positive], _SMALLEST)

        # The same as columns over all parameters, for `column_penalty`.
        self._log_rows, self._centres = positive, np.zeros((len(parameters), 1))
        self._precisions = np.zeros_like(self._centres)
        self._centres[self.shaped, 0], self._precisions[self.shaped, 0] = self.centres, self.widths**-2.0

    def contains(self, theta: Array) -> Array:
        """Which rows are within the bounds."""
        return np.logical_and.reduce((theta >= self.lower) & (theta <= self.upper), axis=1)

    def pulls(self, theta: Array) -> Array:
        """How many widths each parameter in `shaped`, or its logarithm, is from its prior's centre."""
        chosen = theta[:, self.shaped]
        return (np.log(chosen, out=chosen, where=self.logarithmic) - self.centres) / self.widths

    def column_penalty(self, columns: Array) -> tuple[Array, Array]:
        """`penalty` (n,) and its gradient (d, n) for columns (d, n), in their own precision."""
        rows, dtype = self._log_rows, columns.dtype
        centres = self._centres.astype(dtype)
        distances = columns - centres
        if len(rows):
            positive = columns[rows]
            logarithms = np.log(positive)
            distances[rows] = logarithms - centres[rows]
        gradient = distances * (2 * self._precisions).astype(dtype)
        value = np.einsum("dn,dn->n", distances, gradient) / 2
        if len(rows):  # A log-normal density has a factor 1/θ.
            value += 2 * logarithms.sum(axis=0)
            gradient[rows] = (gradient[rows] + 2) / positive
        return value, gradient

    def penalty(
        self, theta: Array, shifts: Array | None = None, *, with_gradient: bool = True
    ) -> tuple[Array, Array]:
        """-2 ln(density) inside the bounds for theta (n, d), and its gradient.

        A replica's `shifts` move the centres, in widths. Its prior is a measurement of the parameter or its
        logarithm, so a log-normal's factor 1/θ is left out: without data, replicas then follow the prior.
        """
        if shifts is None:
            value, gradient = self.column_penalty(theta.T)
            return value, gradient.T
        pulls, gradient = self.pulls(theta) - shifts, np.zeros_like(theta)
        gradient[:, self.shaped] = (
            2 * pulls / self.widths / np.where(self.logarithmic, theta[:, self.shaped], 1.0)
        )
        return np.vecdot(pulls, pulls), gradient
