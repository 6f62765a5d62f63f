"""Coordinates for Gaussian processes, with no funnel between coefficients and hyperparameters.

The PDFs depend on w = scale(σ, ℓ) × z. Where the data fix a direction of w, z must shrink as σ grows, along a
narrow ridge; where they leave it free, w spreads as σ grows, in a funnel. So each direction is divided by the
width that data and prior together give it: the partial centring of Papaspiliopoulos, Roberts and Sköld,
Statistical Science 22 (2007) 59. This integrates the coefficients out of the hyperparameters' density, as far
as each direction is normal and on its own.
"""

from functools import cached_property

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.transport.layers import Image
from mcmcpdf.model.pdfs.gaussian_process import Processes, matern_log_scales
from mcmcpdf.records import record


@record
class PartialCentring:
    """A layer of the map: z = axes @ (widths × u) / r, where r is the scale over its usual value."""

    coefficients: Array  # (processes, functions): the rows of z
    hyperparameters: Array  # (processes, 2): those of ln σ and ln ℓ
    frequencies: Array
    usual_log_scales: Array  # (processes, functions, 1)
    axes: Array  # (processes, functions, functions): eigenvectors of the data's precision on r z
    precisions: Array  # (processes, functions, 1): its eigenvalues

    @cached_property
    def _shares(self) -> Array:
        return self.axes**2

    def _widths(self, x: Array) -> tuple[Array, Array, Array, Array]:
        """r, its logarithm's slope in ln ℓ, and each axis's prior variance and posterior width."""
        log_scales, slopes = matern_log_scales(self.frequencies, x[self.hyperparameters])
        ratios = np.exp(log_scales - self.usual_log_scales)
        variances = self._shares.mT @ (ratios * ratios)
        return ratios, slopes, variances, np.sqrt(variances / (1 + self.precisions * variances))

    def forward(self, x: Array) -> Image:
        ratios, slopes, variances, widths = self._widths(x)
        on_axes = widths * x[self.coefficients]
        image = x.copy()
        image[self.coefficients] = z = self.axes @ on_axes / ratios

        def pull_back(gradient: Array) -> Array:
            on_z = gradient[self.coefficients]
            along = self.axes.mT @ (on_z / ratios)
            gradient[self.coefficients] = along * widths
            on_log_ratios = self._shares @ ((along * on_axes + 1) * (widths / variances) ** 2)
            on_log_ratios *= ratios * ratios
            on_log_ratios -= on_z * z + 1
            gradient[self.hyperparameters[:, 0]] += on_log_ratios.sum(axis=1)
            gradient[self.hyperparameters[:, 1]] += np.einsum("pkn,pkn->pn", on_log_ratios, slopes)
            return gradient

        return image, lambda: np.log(widths / ratios).sum(axis=(0, 1)), pull_back

    def inverse(self, image: Array) -> Array:
        ratios, _, _, widths = self._widths(image)
        x = image.copy()
        x[self.coefficients] = self.axes.mT @ (ratios * image[self.coefficients]) / widths
        return x


def partial_centring(processes: Processes, centre: Array, jacobian: Array) -> PartialCentring:
    """The layer about `centre`, where the whitened residuals have this Jacobian (d, residuals)."""
    slopes = jacobian[processes.coefficients]
    precisions, axes = np.linalg.eigh(slopes @ slopes.mT + 1e-6 * np.diag(processes.frequencies))
    return PartialCentring(
        coefficients=processes.coefficients,
        hyperparameters=processes.hyperparameters,
        frequencies=processes.frequencies,
        usual_log_scales=matern_log_scales(
            processes.frequencies, centre[processes.hyperparameters][..., None]
        )[0],
        axes=axes,
        precisions=precisions[..., None],
    )
