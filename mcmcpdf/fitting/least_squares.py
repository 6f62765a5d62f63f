"""The χ² with a constant covariance, where each row may have its own data."""

import numpy as np

from mcmcpdf.arrays import Array, chunks
from mcmcpdf.model.likelihood.errors import ErrorModel
from mcmcpdf.model.likelihood.gaussian import Whitening
from mcmcpdf.model.likelihood.student import student_slopes, student_terms
from mcmcpdf.model.posterior import Posterior


class LeastSquares:
    """(data - T)ᵀ C⁻¹ (data - T) plus the prior's penalty, for a frozen covariance C.

    The likelihood's offsets, scales and heavy tails apply, so that a search is not misled by what they allow.
    A linear operator is reduced by QR to as many residuals as it has inputs, whatever the number of points.
    """

    def __init__(self, posterior: Posterior, frozen: ErrorModel) -> None:
        self.posterior = posterior
        self.whitening = Whitening(frozen)
        matrix = None if posterior.card.likelihood.allows_tension else posterior.state.basis.operator.matrix
        self._reduction = None if matrix is None else np.linalg.qr(self.whitening(matrix.T).T)

    def against(self, values: Array, prior_shifts: Array | None = None) -> "_Objective":
        """The objective whose row i fits values[i], with the priors' centres moved by prior_shifts[i]."""
        targets, rest = values, np.zeros(len(values))
        if self._reduction is not None:
            targets = self.whitening(values)
            reduced = targets @ self._reduction.Q
            rest, targets = np.vecdot(targets, targets) - np.vecdot(reduced, reduced), reduced
        shifts = (
            np.zeros((len(values), len(self.posterior.prior.shaped)))
            if prior_shifts is None
            else prior_shifts
        )
        return _Objective(self, targets, rest, shifts)

    def _misfit(self, residuals: Array) -> tuple[Array, Array]:
        """The χ² of each row of residuals, and its gradient by them."""
        if outliers := self.posterior.card.likelihood.outliers:
            white, degrees = self.whitening(residuals), outliers.degrees_of_freedom
            slopes = self.whitening.pull_back(student_slopes(white, degrees))
            return student_terms(white, degrees).sum(axis=1), slopes
        weighted = self.whitening.solve(residuals)
        return np.vecdot(residuals, weighted), 2 * weighted

    def evaluate(self, theta: Array, targets: Array) -> tuple[Array, Array]:
        predictor = self.posterior.predictor
        if self._reduction is None:
            predictions, allowed, pull_back = predictor.evaluate(theta)
            adjusted = self.posterior.adjust(theta, predictions, targets)
            chi2, slopes = self._misfit(adjusted.residuals)
            chi2 += adjusted.logarithm
            on_theory, direct = adjusted.pull_back(0.0, slopes)
            gradient = pull_back(on_theory) + direct
        else:
            values, allowed, pull_back = predictor.parametrisation.node_values(theta)
            residuals = values @ self._reduction.R.T - targets
            chi2, gradient = np.vecdot(residuals, residuals), 2 * pull_back(residuals @ self._reduction.R)
        return np.where(allowed & np.isfinite(chi2), chi2, np.inf), gradient


class _Objective:
    def __init__(self, problem: LeastSquares, targets: Array, rest: Array, prior_shifts: Array) -> None:
        self._problem, self._targets, self._rest, self._prior_shifts = problem, targets, rest, prior_shifts

    def __call__(self, theta: Array, rows: Array) -> tuple[Array, Array]:
        posterior = self._problem.posterior
        inside = np.isfinite(theta.sum(axis=1))
        theta = np.clip(np.where(inside[:, None], theta, posterior.start), posterior.lower, posterior.upper)
        chi2, gradient = np.empty(len(theta)), np.empty_like(theta)
        for part in chunks(len(theta)):
            chi2[part], gradient[part] = self._problem.evaluate(theta[part], self._targets[rows[part]])
        if posterior.has_penalty:
            penalty, slope = posterior.penalty(theta, self._prior_shifts[rows])
            chi2, gradient = chi2 + penalty, gradient + slope
        return np.where(inside, chi2 + self._rest[rows], np.inf), gradient
