"""The prior as a normalised distribution, which the evidence needs."""

from functools import partial

import numpy as np
from scipy.stats import truncnorm

from mcmcpdf.arrays import Array, Map
from mcmcpdf.errors import InputError
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.prior.independent import Prior

_BLOCK_DRAWS = 4096
_BLOCKS = (2, 8, 32, 128, 512)  # in all, after each round
_WANTED_ERROR = 0.01
_HOPELESS_ERROR = 0.3


class ProperPrior:
    """The parameters' own priors, cut off at `lower` and `upper`. A uniform one needs both to be finite.

    `log_integral` is ln ∫ exp(-prior.penalty / 2) between them.
    """

    def __init__(self, prior: Prior, lower: Array, upper: Array) -> None:
        self._prior, self._lower, self._upper = prior, lower, upper
        self._flat = np.setdiff1d(np.arange(len(lower)), prior.shaped)
        self._edges = prior.pulls(np.vstack([lower, upper]))
        pulls = np.clip(0, *self._edges)  # The normalisation is the same at any point between the bounds.
        shaped = np.log(prior.widths) - truncnorm.logpdf(pulls, *self._edges) - pulls**2 / 2
        self.log_integral = float(np.log((upper - lower)[self._flat]).sum() + shaped.sum())

    def log_density(self, theta: Array) -> Array:
        """The normalised density's logarithm for each row; -inf outside the bounds."""
        inside = ((theta >= self._lower) & (theta <= self._upper)).all(axis=1)
        value = np.full(len(theta), -np.inf)
        value[inside] = -self._prior.penalty(theta[inside])[0] / 2 - self.log_integral
        return value

    def draw(self, count: int, generator: np.random.Generator) -> Array:
        """Independent draws (count, d)."""
        prior, flat = self._prior, self._flat
        theta = generator.random((count, len(self._lower)))
        theta[:, flat] = self._lower[flat] + theta[:, flat] * (self._upper - self._lower)[flat]
        if len(prior.shaped):
            values = prior.centres + prior.widths * truncnorm.ppf(theta[:, prior.shaped], *self._edges)
            theta[:, prior.shaped] = np.exp(values, out=values, where=prior.logarithmic)
        return theta


def _survival(posterior: Posterior, prior: ProperPrior, seed: np.random.SeedSequence) -> Array:
    """The mean and mean square over a block of draws of the factor that support and positivity add."""
    theta = prior.draw(_BLOCK_DRAWS, np.random.default_rng(seed))
    with np.errstate(all="ignore"):
        factors = posterior.predictor.parametrisation.node_values(theta)[1].astype(float)
        for constraint in posterior.constraints:
            factors *= np.nan_to_num(np.exp(-constraint.penalty(theta, with_gradient=False)[0] / 2))
    return np.array([factors.mean(), (factors**2).mean()])


def allowed_share(
    posterior: Posterior, prior: ProperPrior, seed: np.random.SeedSequence, map: Map = map
) -> tuple[float, float]:
    """The share of `prior` that is left by limits on several parameters at once, and its relative error."""
    blocks: list[Array] = []
    for count in _BLOCKS:
        blocks += map(partial(_survival, posterior, prior), seed.spawn(count - len(blocks)))
        mean, square = np.mean(blocks, axis=0)
        error = np.sqrt(max(square / mean**2 - 1, 0) / (count * _BLOCK_DRAWS)) if square else np.inf
        if error < _WANTED_ERROR:
            break
    if error > _HOPELESS_ERROR:
        raise InputError(
            f"parameters: too few of {count * _BLOCK_DRAWS:,} draws of the priors give PDFs that are allowed "
            "and keep positivity, so the prior cannot be normalised. Narrow the priors."
        )
    return float(mean), float(error)
