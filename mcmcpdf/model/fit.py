"""The maximum of the posterior: a batched search from many starts, finished by MINUIT."""

from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.inference.hessian import covariance_at
from mcmcpdf.inference.minimise import Descent, Objective, minimise
from mcmcpdf.inference.minuit import minuit
from mcmcpdf.model.least_squares import LeastSquares
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.model.starts import scatter
from mcmcpdf.model.streams import Stream, generator
from mcmcpdf.records import record

_SPREADS = np.geomspace(0.1, 2.0, 24)  # of one block's starts, relative to the parameters' sizes
_WAVES = 5
_EARLY_RESTARTS, _RESTARTS = 2, 6
_HOPELESS_CHI2 = 150.0  # a start this far behind after the early restarts is dropped
_SAME_CHI2 = 0.02
_REPORTED_CHI2 = 50.0  # minima further above the best are of no interest
_RIVAL_CHI2 = 15.0  # a new minimum this close to the best calls for another wave
_REPORTED_MINIMA = 6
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
    """The distinct minima of χ² - 2 ln(prior). The first one's figures are the fit's.

    It is the deepest, passing over any that is so narrow that it holds next to none of the posterior.
    """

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


def exact_objective(posterior: Posterior) -> Objective:
    """χ² - 2 ln(prior), as the minimisers take it."""
    return lambda theta, rows: posterior.objective(np.clip(theta, posterior.lower, posterior.upper))


def _search_block(posterior: Posterior, predictions: Array, starts: Array) -> Descent:
    """Where the promising starts end. The first is always among them."""
    objective = LeastSquares(posterior, posterior.errors.frozen(predictions)).against(
        np.broadcast_to(posterior.values, (len(starts), len(predictions)))
    )
    early = minimise(objective, starts, posterior.lower, posterior.upper, restarts=_EARLY_RESTARTS)
    promising = early.values[early.chi2 <= np.fmax(early.chi2.min() + _HOPELESS_CHI2, early.chi2[0])]
    return minimise(objective, promising, posterior.lower, posterior.upper, restarts=_RESTARTS)


def _distinct(descents: list[Descent]) -> Descent:
    """The best point, and after it each other minimum once."""
    values, chi2, converged = (
        np.concatenate([getattr(descent, field) for descent in descents])
        for field in ("values", "chi2", "converged")
    )
    order = np.argsort(chi2, kind="stable")
    kept = [order[0]]
    for row in order[converged[order] & (chi2[order] < chi2[order[0]] + _REPORTED_CHI2)]:
        near = np.isclose(values[kept], values[row], rtol=0.1, atol=0.02).all(axis=1)
        if not (near & (chi2[row] - chi2[kept] < _SAME_CHI2)).any():
            kept.append(row)
    kept = kept[: _REPORTED_MINIMA + 2]
    return Descent(values[kept], chi2[kept], converged[kept])


def _search(posterior: Posterior, map: Map) -> Descent:
    """Waves of starts on the cheap χ² with frozen errors, while any gains.

    Half scatter about the card's start: the best point so far may be narrow, and far from the other minima.
    """
    known, predictions, rivals = posterior.start[None], posterior.data.values, 0
    for wave in range(_WAVES):
        centres = known[0], posterior.start
        blocks = [
            np.vstack([known[block :: len(centres)], scatter(posterior, centre, _SPREADS, stream)])
            for block, centre in enumerate(centres)
            for stream in [generator(posterior.card.seed, Stream.FIT, wave, block)]
        ]
        descents = list(map(partial(_search_block, posterior, predictions), blocks))
        found = _distinct(descents)
        known, predictions = found.values, posterior.predictions(found.values[0])[0]
        before, rivals = rivals, int((found.chi2 < found.chi2[0] + _RIVAL_CHI2).sum())
        if wave and rivals <= before and found.chi2[0] > descents[0].chi2[0] - _SAME_CHI2:
            break
    return _distinct(list(map(partial(_polish, posterior), list(known))))


def _polish(posterior: Posterior, start: Array) -> Descent:
    objective = exact_objective(posterior.changed(centre=start))
    return minimise(objective, start[None], posterior.lower, posterior.upper, restarts=_RESTARTS)


def _finish_centred(posterior: Posterior, start: Array) -> tuple[Array, Array, bool]:
    return finish(posterior.changed(centre=start), start)


def finish(posterior: Posterior, start: Array) -> tuple[Array, Array, bool]:
    """MIGRAD's minimum, its covariance, and whether both can be trusted.

    The Hessian comes from exact gradients. HESSE, which needs far more calls, takes over at a bound.
    """
    steps = 1e-3 * (np.abs(start) + 0.1)
    session = minuit(exact_objective(posterior), start, posterior.lower, posterior.upper, steps)
    interior = covariance_at(posterior.objective, start) is not None
    session.strategy = 0 if interior else 1
    values = np.array(session.migrad().values)
    if (covariance := covariance_at(posterior.objective, values)) is not None:
        return values, covariance, bool(session.valid)
    session.hesse()
    covariance = np.diag(steps**2) if session.covariance is None else np.array(session.covariance)
    return values, covariance, bool(session.valid and session.accurate)


def find_fit(posterior: Posterior, map: Map = map) -> Fit:
    starts = _search(posterior, map).values[:_REPORTED_MINIMA]
    values, covariances, valid = zip(*map(partial(_finish_centred, posterior), list(starts)), strict=True)
    log_masses = posterior.log_density(values) + np.linalg.slogdet(covariances)[1] / 2
    weights = np.exp(log_masses - log_masses.max())
    rows = zip(
        values,
        posterior.chi2(values).tolist(),
        covariances,
        (weights / weights.sum()).tolist(),
        valid,
        strict=True,
    )
    minima = [Minimum(*row) for row in rows]
    # Widths count relative to the values here, so a parameter that has run off to infinity wins nothing.
    claims = log_masses - np.log(np.hypot(1, values)).sum(axis=1)
    first = minima[np.argmax(claims >= claims.max() + np.log(_SLIGHT_WEIGHT))]
    return Fit((first, *(minimum for minimum in minima if minimum is not first)))


def fit_frozen(posterior: Posterior, predictions: Array, start: Array) -> Array:
    """The fit to the posterior's data with the covariance C₀ frozen at these predictions."""
    objective = LeastSquares(posterior, posterior.errors.frozen(predictions)).against(posterior.values[None])
    return minimise(objective, start[None], posterior.lower, posterior.upper).values[0]


def self_consistent_t0(posterior: Posterior, map: Map) -> Array:
    """Predictions that a fit reproduces when they scale its correlated errors (arXiv:0912.2276)."""
    if not posterior.names:
        return posterior.predictions(posterior.start)[0]
    best = _search(posterior, map).values[:1]
    t0 = posterior.predictions(best)[0]
    for _ in range(20):
        objective = exact_objective(posterior.changed(t0=t0, centre=best[0]))
        best = minimise(objective, best, posterior.lower, posterior.upper).values
        previous, t0 = t0, posterior.predictions(best)[0]
        if np.allclose(t0, previous, rtol=1e-4):
            break
    return t0
