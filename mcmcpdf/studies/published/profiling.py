"""Profiling a Hessian set with new data (Paukkunen and Zurita, arXiv:1402.6623).

Each eigenvector has a coefficient z with a unit normal prior, so its members lie at z = ±`sigmas`. Any
quantity follows the parabola through its values for the central member and the pair. With the tolerance T,
-2 ln(posterior) = χ²(z) / T² + Σ z².
"""

import numpy as np

from mcmcpdf.arrays import Array, chunks
from mcmcpdf.model.likelihood.gaussian import Likelihood
from mcmcpdf.model.likelihood.whitening import Whitening
from mcmcpdf.studies.published.error_types import MemberErrors
from mcmcpdf.studies.published.prediction import SetPrediction


def parabolas(errors: MemberErrors, values: Array) -> tuple[Array, Array]:
    """For values (members, n): a and b, both (eigenvectors, n), in values[0] + Σ a z + b z²."""
    slopes = errors.shifts(values)
    if errors.kind != "hessian":
        return slopes, np.zeros_like(slopes)
    means = values[1 : 1 + 2 * len(slopes)].reshape(len(slopes), 2, -1).mean(axis=1)
    return slopes, (means - values[0]) / errors.sigmas**2


def at_coefficients(errors: MemberErrors, values: Array, z: Array) -> Array:
    """A quantity (rows of z, n), from its values (members, n)."""
    slopes, curvatures = parabolas(errors, values)
    return values[0] + z @ slopes + z**2 @ curvatures


def linear_result(prediction: SetPrediction, tolerance: float) -> tuple[Array, Array]:
    """The mean and covariance of z, with symmetrised members and errors fixed at the central prediction."""
    whitening = Whitening(prediction.covariance.frozen(prediction.central))
    slopes = whitening(prediction.errors.shifts(prediction.members)) / tolerance
    residuals = whitening(prediction.data.values - prediction.central) / tolerance
    covariance = np.linalg.inv(np.eye(len(slopes)) + slopes @ slopes.T)
    return covariance @ slopes @ residuals, covariance


class Profile:
    """The posterior of z, as a target for the samplers. It is fastest near `centre`.

    `log_density` is exact. `gradient` is that of χ²'s Gauss-Newton expansion in (z, z²) about the centre,
    whose cost does not grow with the data. It only steers proposals, which the exact density then judges.
    """

    def __init__(self, prediction: SetPrediction, tolerance: float, centre: Array) -> None:
        self._central, self._measured = prediction.central, prediction.data.values
        self._responses = np.vstack(parabolas(prediction.errors, prediction.members))
        self._weight, self._centre = 1 / tolerance**2, centre
        near = self.predictions(centre[None])[0]
        self._likelihood = Likelihood(prediction.covariance, near, self._measured - near)
        whitened = Whitening(prediction.covariance.frozen(near))(self._responses)
        self._slope, self._curvature = self._chi2_and_slope(centre)[1], 2 * whitened @ whitened.T

    def predictions(self, z: Array) -> Array:
        """(rows of z, points)."""
        return self._central + _features(z) @ self._responses

    def chi2(self, z: Array) -> Array:
        """The data's, before the tolerance, for each row."""
        batches = (self.predictions(z[rows]) for rows in chunks(len(z)))
        return np.concatenate(
            [self._likelihood.evaluate(each, self._measured - each, False)[0] for each in batches]
        )

    def log_density(self, z: Array) -> Array:
        """For each row; -inf where a trajectory has run away."""
        sane = np.abs(z).max(axis=1) < 1e6
        z = np.where(sane[:, None], z, self._centre)
        return np.where(sane, -(self._weight * self.chi2(z) + np.vecdot(z, z)) / 2, -np.inf)

    def gradient(self, z: Array) -> Array:
        """Nearly that of `log_density`."""
        slope = self._slope + (_features(z) - _features(self._centre)) @ self._curvature
        return -self._weight * _pull_back(slope, z) / 2 - z

    def objective(self, z: Array) -> tuple[float, Array]:
        """-ln(density) at one point, and its exact gradient."""
        chi2, slope = self._chi2_and_slope(z)
        return (self._weight * chi2 + z @ z) / 2, self._weight * _pull_back(slope, z) / 2 + z

    def covariance(self) -> Array:
        """The Gauss-Newton estimate at the centre."""
        curvature = _pull_back(_pull_back(self._curvature, self._centre).T, self._centre)
        return np.linalg.inv(np.eye(len(self._centre)) + self._weight * curvature / 2)

    def _chi2_and_slope(self, z: Array) -> tuple[float, Array]:
        predictions = self.predictions(z[None])
        chi2, derivatives = self._likelihood.evaluate(predictions, self._measured - predictions, True)
        on_predictions, on_residuals = derivatives()
        return float(chi2[0]), self._responses @ (on_predictions - on_residuals)[0]


def _features(z: Array) -> Array:
    return np.concatenate([z, z**2], axis=-1)


def _pull_back(on_features: Array, z: Array) -> Array:
    size = z.shape[-1]
    return on_features[..., :size] + 2 * z * on_features[..., size:]


def best_coefficients(prediction: SetPrediction, tolerance: float, linear: tuple[Array, Array]) -> Array:
    """The posterior's maximum that the linear result leads to."""
    from scipy.optimize import minimize

    start, covariance = linear
    objective = Profile(prediction, tolerance, start).objective
    options = {"hess_inv0": (covariance + covariance.T) / 2}
    return minimize(objective, start, jac=True, method="BFGS", options=options).x
