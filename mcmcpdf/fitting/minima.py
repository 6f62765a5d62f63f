"""The fit: the minima that the search finds, finished by MINUIT and weighed."""

from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.fitting.least_squares import LeastSquares
from mcmcpdf.fitting.search import exact_objective, search
from mcmcpdf.inference.optimise.bfgs import minimise
from mcmcpdf.inference.optimise.hessian import covariance_at, within_one_sigma
from mcmcpdf.inference.optimise.minuit import minuit
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import record

_SAME_LOG_DENSITY = 0.05
_NEGLIGIBLE_WEIGHT = 5e-4
_RUNAWAY_WIDTH, _RUNAWAY_DISTANCE = 300, 30  # in units of the fit's errors
_RUNAWAY_WEIGHT = 0.01
_SLIGHT_WEIGHT = 0.01  # relative to the heaviest minimum


@record
class Minimum:
    """`weight` is its share of the posterior in the Gaussian approximation."""

    values: Array
    chi2: float
    covariance: Array
    weight: float
    valid: bool


@record
class Fit:
    """The distinct minima of χ² - 2 ln(prior): the fit's own, then the others, deepest first."""

    minima: tuple[Minimum, ...]
    runaway_in_warm_up: Array | None = None  # warm-up may find a valley that the search missed

    @property
    def values(self) -> Array:
        return self.minima[0].values

    @property
    def chi2(self) -> float:
        return self.minima[0].chi2

    @property
    def covariance(self) -> Array:
        return self.minima[0].covariance

    @property
    def errors(self) -> Array:
        return np.sqrt(np.diag(self.covariance))

    @property
    def valid(self) -> bool:
        return self.minima[0].valid

    def _has_run_away(self, minimum: Minimum) -> bool:
        return bool((np.diag(minimum.covariance) > (_RUNAWAY_WIDTH * self.errors) ** 2).any())

    @property
    def modes(self) -> list[Minimum]:
        """The fit, and the other minima that chains must visit."""
        settled = [minimum for minimum in self.minima if not self._has_run_away(minimum)]
        least = _NEGLIGIBLE_WEIGHT * sum(minimum.weight for minimum in settled)
        return [settled[0], *(minimum for minimum in settled[1:] if minimum.weight > least)]

    @property
    def runaway(self) -> Array:
        """Which parameters lead far off to a flat valley with weight: the mark of an improper posterior."""
        found = np.zeros(len(self.values), dtype=bool)
        for minimum in self.minima:
            if minimum.weight > _RUNAWAY_WEIGHT and self._has_run_away(minimum):
                found |= np.abs(minimum.values - self.values) > _RUNAWAY_DISTANCE * self.errors
        return found if self.runaway_in_warm_up is None else found | self.runaway_in_warm_up


def _finish_centred(posterior: Posterior, start: Array) -> tuple[Array, Array, bool]:
    return finish(posterior.changed(centre=start), start)


def finish(posterior: Posterior, start: Array) -> tuple[Array, Array, bool]:
    """MIGRAD's minimum, its covariance, and whether both can be trusted.

    The Hessian comes from exact gradients. If it is not positive, HESSE takes over, with far more calls.
    """
    steps = 1e-3 * (np.abs(start) + 0.1)
    session = minuit(exact_objective(posterior), start, posterior.lower, posterior.upper, steps)
    session.strategy = 1 if covariance_at(posterior.objective, start) is None else 0
    values = np.array(session.migrad().values)
    if (covariance := covariance_at(posterior.objective, values)) is not None:
        return values, covariance, bool(session.valid)
    session.hesse()
    covariance = np.diag(steps**2) if session.covariance is None else np.array(session.covariance)
    return values, covariance, bool(session.valid and session.accurate)


def _weighed(posterior: Posterior, starts: Array, map: Map) -> list[Minimum]:
    """The minima near these points, deepest first. Two that MIGRAD takes to one place count once."""
    finished = zip(*map(partial(_finish_centred, posterior), list(starts)), strict=True)
    values, covariances, valid = (np.array(column) for column in finished)
    log_densities = posterior.log_density(values)
    rows: list[int] = []
    for row in np.argsort(-log_densities, kind="stable").tolist():
        level = [kept for kept in rows if log_densities[kept] - log_densities[row] < _SAME_LOG_DENSITY]
        if not any(within_one_sigma(values[row], values[kept], covariances[kept]) for kept in level):
            rows.append(row)
    log_masses = (log_densities + np.linalg.slogdet(covariances)[1] / 2)[rows]
    weights = np.exp(log_masses - np.logaddexp.reduce(log_masses))
    chi2 = posterior.chi2(values).tolist()
    return [
        Minimum(values[row], chi2[row], covariances[row], weight, bool(valid[row]))
        for row, weight in zip(rows, weights.tolist(), strict=True)
    ]


def _claim(minimum: Minimum) -> float:
    """Its weight, with widths relative to the values and at most 1: running off to infinity gains nothing."""
    sizes = np.hypot(1, minimum.values)
    return minimum.weight * np.exp(-np.linalg.slogdet(minimum.covariance + np.diag(sizes**2))[1] / 2)


def choose_fit(minima: list[Minimum], from_start: Array) -> Fit:
    """The deepest minimum that weighs at least as much as the one at `from_start`, and is not slight."""
    claims = np.array([_claim(minimum) for minimum in minima])
    reached = [within_one_sigma(from_start, minimum.values, minimum.covariance) for minimum in minima]
    least = max([_SLIGHT_WEIGHT * claims.max(), *claims[reached][:1]])
    first = minima[np.argmax(claims >= least)]
    return Fit((first, *(minimum for minimum in minima if minimum is not first)))


def find_fit(posterior: Posterior, map: Map = map, earlier: Fit | None = None) -> Fit:
    """The search goes on from an `earlier` fit of nearly the same posterior, as with a coarser basis."""
    starts, from_start = search(posterior, map, [each.values for each in earlier.minima] if earlier else ())
    return choose_fit(_weighed(posterior, starts, map), from_start)


def fit_frozen(posterior: Posterior, predictions: Array, start: Array) -> Array:
    """The fit to the posterior's data with the covariance C₀ frozen at these predictions."""
    objective = LeastSquares(posterior, posterior.errors.frozen(predictions)).against(posterior.values[None])
    return minimise(objective, start[None], posterior.lower, posterior.upper).values[0]


def self_consistent_t0(posterior: Posterior, map: Map) -> Array:
    """Predictions that a fit reproduces when they scale its correlated errors (arXiv:0912.2276)."""
    if not posterior.names:
        return posterior.predictions(posterior.start)[0]
    best = search(posterior, map)[0][:1]
    t0 = posterior.predictions(best)[0]
    for _ in range(20):
        objective = exact_objective(posterior.changed(t0=t0, centre=best[0]))
        best = minimise(objective, best, posterior.lower, posterior.upper).values
        previous, t0 = t0, posterior.predictions(best)[0]
        if np.allclose(t0, previous, rtol=1e-4):
            break
    return t0
