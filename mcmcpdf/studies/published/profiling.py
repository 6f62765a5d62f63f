"""Profiling a Hessian set with new data (Paukkunen and Zurita, arXiv:1402.6623).

Each eigenvector has a coefficient z with a unit normal prior, so its members lie at z = ±`sigmas`. Any
quantity follows the parabola through its values for the central member and the pair. With the tolerance T,
-2 ln(posterior) = χ²(z) / T² + Σ z².
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mcmcpdf.arrays import Array, chunks
from mcmcpdf.card.sampler import SamplerSettings
from mcmcpdf.fitting.streams import Stream, generator, seed_sequence
from mcmcpdf.inference.mcmc.chains import run_chains
from mcmcpdf.inference.mcmc.hmc import Hmc
from mcmcpdf.inference.mcmc.modes import ModeSampler
from mcmcpdf.inference.warm_up.problem import Mode, Problem
from mcmcpdf.inference.warm_up.refit import Learner
from mcmcpdf.inference.warm_up.rounds import hmc_rounds
from mcmcpdf.inference.warm_up.settings import Schedule
from mcmcpdf.model.likelihood.gaussian import Likelihood
from mcmcpdf.model.likelihood.whitening import Whitening
from mcmcpdf.studies.published.error_types import MemberErrors
from mcmcpdf.studies.published.prediction import SetPrediction

# A profile is too near normal to repay curved maps, so all rounds are rough.
_WARM_UP = Schedule(
    blocks=1, rough=9, first=(4, 6, 10, 16), settling=(), tails=(), last=4, acceptance=0.85, slow=1
)
_SEPARATING = 10  # transitions that are dropped, so that chains with the same start part ways


def parabolas(errors: MemberErrors, values: Array) -> tuple[Array, Array]:
    """For values (members, n): a and b, both (eigenvectors, n), in values[0] + Σ a z + b z²."""
    slopes = errors.shifts(values)
    if errors.kind != "hessian" or errors.symmetrised:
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


@dataclass(frozen=True, eq=False)
class Expansion:
    """The surrogate that steers proposals: χ² / T² to Gauss-Newton order in (z, z²) about `centre`.

    Its cost does not grow with the data, and it is exact if their errors do not follow the predictions.
    """

    centre: Array
    slope: Array
    curvature: Array

    def bind(self, target: object) -> "Expansion":
        """It needs nothing of the target."""
        return self

    def log_density(self, z: Array) -> Array:
        """For each row, up to a constant."""
        steps = _features(z) - _features(self.centre)
        return -(np.vecdot(self.slope + steps @ self.curvature / 2, steps) + np.vecdot(z, z)) / 2

    def gradient(self, z: Array) -> Array:
        """Of `log_density`."""
        return -_pull_back(self.slope + (_features(z) - _features(self.centre)) @ self.curvature, z) / 2 - z

    def mode(self) -> Mode:
        """The centre, with the Gauss-Newton estimate of the covariance."""
        curvature = _pull_back(_pull_back(self.curvature, self.centre).T, self.centre)
        return Mode(self.centre, np.linalg.inv(np.eye(len(self.centre)) + curvature / 2))


class Profile:
    """The exact posterior of z, as a target for the samplers. It is fastest near `centre`."""

    def __init__(self, prediction: SetPrediction, tolerance: float, centre: Array) -> None:
        self._central, self._measured = prediction.central, prediction.data.values
        self._responses = np.vstack(parabolas(prediction.errors, prediction.members))
        self._weight, self.centre = 1 / tolerance**2, centre
        near = self.predictions(centre[None])[0]
        self._likelihood = Likelihood(prediction.covariance, near, self._measured - near)
        whitened = Whitening(prediction.covariance.frozen(near))(self._responses)
        slope = self._weight * self._chi2_and_slope(centre)[1]
        self.expansion = Expansion(centre, slope, 2 * self._weight * whitened @ whitened.T)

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
        z = np.where(sane[:, None], z, self.centre)
        return np.where(sane, -(self._weight * self.chi2(z) + np.vecdot(z, z)) / 2, -np.inf)

    def gradient(self, z: Array) -> Array:
        """Of `log_density`."""
        return -np.array([self.objective(row)[1] for row in z])

    def objective(self, z: Array) -> tuple[float, Array]:
        """-ln(density) at one point, and its exact gradient."""
        chi2, slope = self._chi2_and_slope(z)
        return (self._weight * chi2 + z @ z) / 2, self._weight * _pull_back(slope, z) / 2 + z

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


def growing_chains(profile: Profile, settings: SamplerSettings, seed: int, draws: int) -> Iterator[Array]:
    """Warm up, and yield the draws (chain, draw, d): first `draws` of them, then twice as many each time."""
    unbounded, sequence = np.full(len(profile.centre), np.inf), seed_sequence(seed, Stream.WARM_UP)
    problem = Problem(profile, -unbounded, unbounded, lambda _: profile.expansion)
    learner = Learner(problem, False, sequence.spawn(1)[0])
    first = learner.first(profile.expansion.mode())
    *_, last = hmc_rounds(learner, first, _WARM_UP, sequence, map)
    longer = replace(last.sampler, refinements=1, most_steps=Hmc.most_steps).with_step(last.sampler.step)
    sampler, stream = ModeSampler((longer,), np.zeros(1)), generator(seed, Stream.CHAINS)
    starts = np.resize(last.history[:, -1], (settings.chains, len(profile.centre)))
    z = run_chains(sampler, profile, starts, _SEPARATING, stream).theta[:, -1:]
    z = run_chains(sampler, profile, z[:, -1], draws, stream, settings.thin).theta
    while True:
        yield z
        z = np.hstack([z, run_chains(sampler, profile, z[:, -1], z.shape[1], stream, settings.thin).theta])
