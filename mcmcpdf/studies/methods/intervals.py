"""Each uncertainty method's intervals for some quantities, from a fit or from samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mcmcpdf.analysis import ONE_SIGMA, interval
from mcmcpdf.arrays import Array, Map
from mcmcpdf.fitting.minima import Fit
from mcmcpdf.fitting.streams import Stream, generator
from mcmcpdf.inference.optimise.envelope import unit_vectors
from mcmcpdf.inference.optimise.hessian import asymmetric_errors, chi2_limits, eigenvectors, reach
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import record
from mcmcpdf.studies.methods.profiles import profiles
from mcmcpdf.studies.quantities import Quantities

LEVELS = (ONE_SIGMA, 0.95)
SIGMAS = np.array([1.0, 1.959964])  # of a normal distribution at LEVELS
CONTOUR_POINTS = 500
GAUSSIAN_POINTS = 2000
FROM_FIT = ("hessian", "asymmetric", "tolerance", "dynamic", "lagrange", "envelope", "gaussian")


@record
class Intervals:
    """`centre` is (quantities,), and the ends are (levels, quantities). If not `sound`, a check failed."""

    centre: Array
    lower: Array
    upper: Array
    sound: bool = True

    @property
    def ends(self) -> tuple[Array, Array]:
        return self.lower, self.upper

    @property
    def half_width(self) -> Array:
        """At 68%."""
        return (self.upper[0] - self.lower[0]) / 2

    def in_widths(self, values: Array) -> Array:
        """NaN for a quantity without an uncertainty."""
        return values / np.where(self.half_width > 1e-10 * np.abs(self.centre), self.half_width, np.nan)

    def select(self, columns: Sequence[int]) -> "Intervals":
        return Intervals(self.centre[columns], self.lower[:, columns], self.upper[:, columns], self.sound)


@dataclass(frozen=True, eq=False)
class Steps:
    """How far to go along each eigenvector. Each field is (2, eigenvectors): forwards, then backwards."""

    lengths: Array  # in units of the quadratic approximation's Δχ² = 1
    tolerances: Array  # the true √Δχ² there
    limits: Array  # the index of the data set that allows no more, or -1


def of_samples(values: Array, sound: bool = True) -> Intervals:
    """Equal-tailed about the median, from samples (n, quantities)."""
    found = [interval(values, level=level) for level in LEVELS]
    lower, upper = np.array([each.lower for each in found]), np.array([each.upper for each in found])
    return Intervals(found[0].centre, lower, upper, sound)


def hessian(fit: Fit, quantities: Quantities, tolerance: float = 1.0) -> Intervals:
    """Symmetric errors by linear propagation: T times the length of the gradient along the eigenvectors."""
    centre = quantities(fit.values)[0]
    errors = np.linalg.norm(quantities.jacobian(fit.values) @ eigenvectors(fit.covariance).T, axis=1)
    widths = tolerance * np.outer(SIGMAS, errors)
    return Intervals(centre, centre - widths, centre + widths, fit.valid)


def excess(posterior: Posterior, fit: Fit, theta: Array) -> Array:
    """Δχ² above the fit, the priors' penalty included."""
    return -2 * (posterior.log_density(theta) - posterior.log_density(fit.values))


def _directions(fit: Fit) -> Array:
    axes = eigenvectors(fit.covariance)
    return np.vstack([axes, -axes])


def fixed_steps(posterior: Posterior, fit: Fit, tolerance: float) -> Steps:
    """Steps to where the true Δχ² is T², or to a bound."""
    directions, floor = _directions(fit), posterior.log_density(fit.values) - tolerance**2 / 2
    lengths = reach(lambda theta: posterior.log_density(theta) > floor, fit.values, tolerance * directions)
    return _steps(posterior, fit, tolerance * lengths, np.full(len(lengths), -1))


def set_chi2(posterior: Posterior) -> Callable[[Array], Array]:
    """Each set's own χ² (n, sets). Sets share a common source's penalty by how well they measure it."""
    errors, firsts = posterior.errors, [points.start for points in posterior.data.slices]
    strength = (errors.sources(errors.measured) / errors.point_errors(errors.measured)[:, None]) ** 2
    shares = np.add.reduceat(strength, firsts) / np.maximum(strength.sum(axis=0), 1e-300)

    def of_sets(theta: Array) -> Array:
        parts = posterior.chi2_parts(theta)
        return np.add.reduceat(parts.pulls**2, firsts, axis=1) + parts.shifts**2 @ shares.T

    return of_sets


def dynamic_steps(posterior: Posterior, fit: Fit, level: float = ONE_SIGMA) -> Steps:
    """Steps to where the first data set is no longer described at this confidence level, or to a bound."""
    points = np.array([len(each.values) for each in posterior.data.sets])
    of_sets = set_chi2(posterior)
    limits = chi2_limits(of_sets(fit.values)[0], points, level)

    def strain(theta: Array) -> Array:
        inside = np.isfinite(posterior.log_density(theta))[:, None]
        return np.where(inside, of_sets(np.where(inside, theta, fit.values)) - limits, np.inf)

    directions = _directions(fit)
    lengths = reach(lambda theta: strain(theta).max(axis=1) <= 1e-9, fit.values, directions)
    beyond = strain(fit.values + 1.001 * lengths[:, None] * directions)
    by_a_set = np.isfinite(beyond[:, 0]) & (beyond > 0).any(axis=1)
    return _steps(posterior, fit, lengths, np.where(by_a_set, beyond.argmax(axis=1), -1))


def _steps(posterior: Posterior, fit: Fit, lengths: Array, limits: Array) -> Steps:
    rise = excess(posterior, fit, fit.values + lengths[:, None] * _directions(fit))
    return Steps(*(each.reshape(2, -1) for each in (lengths, np.sqrt(rise.clip(min=0)), limits)))


def of_steps(fit: Fit, quantities: Quantities, steps: Sequence[Steps]) -> Intervals:
    """Asymmetric errors from the quantities' values at the steps, given for each level."""
    centre, errors = quantities(fit.values)[0], []
    for each in steps:
        offsets = quantities(fit.values + each.lengths.reshape(-1, 1) * _directions(fit)) - centre
        errors.append(asymmetric_errors(offsets.reshape(2, -1, len(centre))))
    down, up = np.swapaxes(errors, 0, 1)
    return Intervals(centre, centre - down, centre + up, fit.valid)


def asymmetric(posterior: Posterior, fit: Fit, quantities: Quantities) -> Intervals:
    """Errors from steps along the eigenvectors to where the true Δχ² is that of each level."""
    return of_steps(fit, quantities, [fixed_steps(posterior, fit, each) for each in SIGMAS])


def dynamic(posterior: Posterior, fit: Fit, quantities: Quantities) -> Intervals:
    """Errors with the dynamic tolerance of Martin, Stirling, Thorne and Watt, arXiv:0901.0002, section 6."""
    return of_steps(fit, quantities, [dynamic_steps(posterior, fit, level) for level in LEVELS])


def _within_support(posterior: Posterior, fit: Fit, standard: Array) -> Array:
    """The fit, and the points at these multiples of the eigenvectors, if bounds and sum rules allow."""
    theta = fit.values + standard @ eigenvectors(fit.covariance)
    theta = theta[((theta > posterior.lower) & (theta < posterior.upper)).all(axis=1)]
    with np.errstate(all="ignore"):
        allowed = posterior.predictor.parametrisation.node_values(np.vstack([fit.values, theta]))[1]
    return np.vstack([fit.values, theta[allowed[1:]]])


def envelope(posterior: Posterior, fit: Fit, quantities: Quantities) -> Intervals:
    """The extremes over random points on the quadratic approximation's contour."""
    units = unit_vectors(CONTOUR_POINTS, len(fit.values), generator(posterior.card.seed, Stream.CONTOUR))
    values = [quantities(_within_support(posterior, fit, radius * units)) for radius in SIGMAS]
    lower, upper = (np.array([end(each, axis=0) for each in values]) for end in (np.min, np.max))
    return Intervals(values[0][0], lower, upper, fit.valid)


def gaussian(posterior: Posterior, fit: Fit, quantities: Quantities) -> Intervals:
    """Parameters drawn from the fit's normal distribution."""
    standard = generator(posterior.card.seed, Stream.GAUSSIAN).standard_normal(
        (GAUSSIAN_POINTS, len(fit.values))
    )
    return of_samples(quantities(_within_support(posterior, fit, standard)), fit.valid)


def lagrange(posterior: Posterior, fit: Fit, quantities: Quantities, map: Map = map) -> Intervals:
    """Where each quantity's χ² profile reaches the Δχ² of each level."""
    found = profiles(posterior, fit, quantities, np.concatenate([-SIGMAS, SIGMAS]), map)
    lower, upper = np.split(found.ends.T, 2)
    return Intervals(quantities(fit.values)[0], lower, upper, bool(found.converged.all()))


def joint_tolerance(dimension: int) -> float:
    """The T whose contour holds 68% of a normal distribution of all parameters at once."""
    from scipy.special import chdtri

    return float(np.sqrt(chdtri(dimension, 1 - ONE_SIGMA)))


def from_fit(
    posterior: Posterior, fit: Fit, quantities: Quantities, tolerance: float, method: str
) -> Intervals:
    """The intervals of one of FROM_FIT. Only the method `tolerance` uses the `tolerance`."""
    methods: dict[str, Callable[[], Intervals]] = {
        "hessian": partial(hessian, fit, quantities),
        "asymmetric": partial(asymmetric, posterior, fit, quantities),
        "tolerance": partial(hessian, fit, quantities, tolerance),
        "dynamic": partial(dynamic, posterior, fit, quantities),
        "lagrange": partial(lagrange, posterior, fit, quantities),
        "envelope": partial(envelope, posterior, fit, quantities),
        "gaussian": partial(gaussian, posterior, fit, quantities),
    }
    return methods[method]()
