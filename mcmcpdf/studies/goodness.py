"""Goodness of fit: whether the data scatter about the theory as their errors say."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtrc

from mcmcpdf.analysis import interval
from mcmcpdf.arrays import Array
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.network_replicas import NETWORK_BLOCK
from mcmcpdf.fitting.replicas import replica_data
from mcmcpdf.model.likelihood.whitening import Whitening
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.studies.breakdown import Breakdown, chi2_by_set
from mcmcpdf.studies.precision import Precision

if TYPE_CHECKING:  # `fit` should not wait for HDF5.
    from mcmcpdf.store import StoredResult

POOR_P_VALUE = 0.01

_FEWEST_DEGREES = 0.5  # of freedom, for a test
_NETWORKS = 100  # enough to count their effective parameters to about one


@dataclass(frozen=True)
class Goodness:
    """The χ² test of a fit, with the errors as quoted. Its p-value is NaN if no freedom is left to test."""

    chi2: float
    points: int
    effective_parameters: float
    degrees_of_freedom: float  # points - effective_parameters, which is the expected χ²
    p_value: float
    scale_factor: float  # the Particle Data Group's: √(χ² / degrees of freedom), and at least 1
    allowed_for: bool  # the likelihood has error scales or heavy tails, so its bands follow the scatter

    @property
    def good(self) -> bool:
        """Whether the quoted errors account for the scatter."""
        return self.p_value >= POOR_P_VALUE

    @property
    def poor(self) -> bool:
        """Whether the fit is too poor for its errors to be believed."""
        return self.p_value < POOR_P_VALUE and not self.allowed_for


def chi2_test(chi2: float, points: int, data_shares: Array, allowed_for: bool = False) -> Goodness:
    """The test of a minimum at which the data have these shares h of the precision; see `Precision`.

    If the truth is drawn from the prior, χ² is Σ (1 - h) z² for unit normal z, with h = 0 for the points
    beyond the parameters. That sum is referred to the scaled χ² law of the same mean and variance
    (Satterthwaite, Biometrics Bull. 2 (1946) 110), which is exact under flat priors, where every h is 1.
    """
    effective = float(data_shares.sum())
    mean, half_variance = points - effective, points - effective - float(data_shares @ (1 - data_shares))
    if mean < _FEWEST_DEGREES or half_variance <= 0:
        return Goodness(chi2, points, effective, max(mean, 0), math.nan, 1.0, allowed_for)
    scale = half_variance / mean
    p_value = float(chdtrc(mean / scale, max(chi2, 0) / scale))
    return Goodness(chi2, points, effective, mean, p_value, math.sqrt(max(1, chi2 / mean)), allowed_for)


def _as_quoted(posterior: Posterior) -> Posterior:
    """Without error scales and heavy tails, which leave no χ² law. Offsets stay, as parameters."""
    settings = posterior.card.likelihood.model_copy(update={"error_scales": None, "outliers": None})
    card = posterior.card.model_copy(update={"likelihood": settings})
    return Posterior(card, posterior.data, posterior.state)


def goodness_of_fit(posterior: Posterior, fit: Fit) -> Goodness:
    """The test of the fit's minimum. A parameter counts as far as the data, and not its prior, fix it."""
    theta, chi2, settings = fit.values, fit.chi2, posterior.card.likelihood
    if allowed_for := bool(settings.error_scales or settings.outliers):
        names, posterior = posterior.names, _as_quoted(posterior)
        theta = theta[[names.index(name) for name in posterior.names]]
        chi2 = float(posterior.chi2(theta)[0])
    precision = Precision.at(posterior, theta)
    shares = precision.data_shares if precision.prior.any() else np.ones(np.count_nonzero(precision.free))
    return chi2_test(chi2, posterior.data.points, shares, allowed_for)


def _network_parameters(posterior: Posterior, result: "StoredResult") -> float:
    """How far the networks follow the noise of their replicas: Σ cov(prediction, datum) / variance.

    That is the trace of the hat matrix (Efron, J. Am. Stat. Assoc. 99 (2004) 619). The noise is drawn again
    from the card's seed; replicas merged in from another seed show by their χ², and are left out.
    """
    fits = result.replicas
    assert fits is not None
    frozen = posterior.errors.frozen(posterior.predictions(fits.centre)[0])
    whitening, count = Whitening(frozen), min(len(fits.theta), _NETWORKS)
    blocks = range(math.ceil(count / NETWORK_BLOCK))
    replicas = np.vstack([replica_data(posterior, frozen, block)[0][:NETWORK_BLOCK] for block in blocks])
    data, fitted = whitening(replicas[:count]), whitening(posterior.predictions(fits.theta[:count]))
    own = fits.converged[:count] & np.isclose(np.sum((data - fitted) ** 2, axis=1), fits.chi2[:count], 1e-3)
    if own.sum() < 2:
        return 0.0
    return max(0.0, np.sum(data[own] * (fitted[own] - fitted[own].mean(axis=0))) / (own.sum() - 1))


def posterior_of(result: "StoredResult") -> Posterior:
    """The posterior that a run sampled, without reading its draws."""
    return Posterior(result.card, result.data, result.state)


def goodness_of_run(result: "StoredResult") -> Goodness:
    """The test of a run's minimum or, if it has none, of its replicas' mean prediction."""
    posterior = posterior_of(result)
    if result.fit:
        return goodness_of_fit(posterior, result.fit)
    effective = _network_parameters(posterior, result)
    shares = np.append(np.ones(int(effective)), effective % 1)
    return chi2_test(result.record("mean_chi2"), posterior.data.points, shares)


def breakdown_of_run(result: "StoredResult") -> Breakdown:
    """Each set's χ², where `goodness_of_run` takes the total."""
    if result.fit:
        return chi2_by_set(posterior_of(result), result.fit.values)
    fits = result.replicas
    assert fits is not None
    return chi2_by_set(
        posterior_of(result), fits.theta[fits.converged] if fits.converged.any() else fits.centre
    )


def allowances(result: "StoredResult") -> list[dict[str, Any]]:
    """Each set's `offset` and `scale` as (median, lower, upper) of 68%: 0 and 1 where they are not fitted."""
    parameters = posterior_of(result).set_parameters
    if parameters is None:
        return [{"offset": np.zeros(3), "scale": np.ones(3)} for _ in result.data.sets]
    # Quantiles carry over to the offsets, which rise with their scores.
    ends = np.zeros((3, len(result.names)))
    for name in result.card.likelihood.added_parameters(len(result.data.sets)):
        found = interval(result.samples(name).ravel())
        ends[:, result.names.index(name)] = found.centre, found.lower, found.upper
    pairs = zip(parameters.offsets(ends).T, parameters.scales(ends).T, strict=True)
    return [{"offset": offset, "scale": scale} for offset, scale in pairs]
