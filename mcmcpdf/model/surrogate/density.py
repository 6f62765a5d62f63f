"""The fitted stand-in for the posterior (see `force`), evaluated in single precision."""

from typing import TYPE_CHECKING

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.model.pdfs.parametrisation import Parametrisation
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.surrogate.coordinates import expanded_chi2, half_gradient

if TYPE_CHECKING:
    from mcmcpdf.model.surrogate.fit import ForceFit


def theory_powers(scaled: Array) -> Array:
    """1, t and t² for each theory parameter t (parameters, n)."""
    return np.concatenate([np.ones_like(scaled, shape=(1, scaled.shape[1])), scaled, scaled**2])


class StandIn:
    def __init__(self, posterior: Posterior, fit: "ForceFit") -> None:
        self._prior, self._columns = posterior.prior, posterior.predictor.theory_columns
        first_summands = np.unique(posterior.predictor.parametrisation.summand_flavours, return_index=True)[1]
        self._parametrisation = Parametrisation(
            posterior.card, posterior.names, fit.x[first_summands], fit.quadrature, np.float32
        )
        self._sets, self._direct, self._walls = (
            posterior.set_parameters,
            fit.direct.astype(np.float32),
            fit.walls,
        )
        self._matrix = fit.matrix.reshape(-1, fit.x.size).astype(np.float32)
        self._couplings: Array = np.zeros((0, 0))
        self._inverse_scales: Array = np.zeros(0)
        if fit.couplings is not None and fit.inverse_scales is not None:
            self._couplings = fit.couplings.reshape(-1, len(fit.offset)).astype(np.float32)
            self._inverse_scales = fit.inverse_scales[:, None].astype(np.float32)
        self._skews = fit.skews.astype(np.float32)
        self._offset, self._centre, self._width = (
            vector[:, None].astype(np.float32) for vector in (fit.offset, fit.theory_centre, fit.theory_width)
        )

    def _evaluate(self, theta: Array, with_gradient: bool) -> Array:
        columns = np.ascontiguousarray(theta.T, dtype=np.float32)
        values, _, pull_back = self._parametrisation.normalised(columns)
        residuals = self._matrix @ values.reshape(-1, len(theta))
        if len(self._columns):
            scaled = (columns[self._columns] - self._centre) / self._width
            powers, pieces = theory_powers(scaled), residuals.reshape(-1, len(self._offset), len(theta))
            residuals = np.einsum("pn,pkn->kn", powers, pieces)
        if self._sets:
            features, pull_back_features = self._sets.features(columns)
            residuals += self._direct @ features
        residuals -= self._offset
        if scales := len(self._inverse_scales):
            inverse = 1 / columns[-scales:]
            changes = inverse - self._inverse_scales
            coupled = (self._couplings @ residuals).reshape(scales, -1, len(theta))
            residuals += np.einsum("sn,skn->kn", changes, coupled)
        if self._walls:
            np.minimum(residuals[-self._walls :], 0, out=residuals[-self._walls :])
        if not with_gradient:
            return -0.5 * expanded_chi2(residuals, self._skews)
        descent = -half_gradient(residuals, self._skews)
        if scales:
            on_scales = np.einsum("kn,skn->sn", descent, coupled) * inverse**2
            descent += self._couplings.T @ (changes[:, None] * descent).reshape(-1, len(theta))
        on_pieces = (powers[:, None] * descent).reshape(-1, len(theta)) if len(self._columns) else descent
        gradient = pull_back((self._matrix.T @ on_pieces).reshape(values.shape))
        if len(self._columns):
            linear, quadratic = np.split(np.einsum("kn,pkn->pn", descent, pieces[1:]), 2)
            gradient[self._columns] += (linear + 2 * scaled * quadratic) / self._width
        if self._sets:
            gradient[-self._sets.count :] += pull_back_features(self._direct.T @ descent)
        if scales:
            gradient[-scales:] -= on_scales
        return gradient.T

    def log_density(self, theta: Array) -> Array:
        value = self._evaluate(theta, with_gradient=False)
        return value - self._prior.penalty(theta)[0] / 2 if len(self._prior.shaped) else value

    def gradient(self, theta: Array) -> Array:
        gradient = self._evaluate(theta, with_gradient=True)
        return gradient - self._prior.penalty(theta)[1] / 2 if len(self._prior.shaped) else gradient
