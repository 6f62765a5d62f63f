"""The fit: the minima that the search finds, finished by MINUIT and weighed."""

from dataclasses import replace
from functools import partial

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.fitting.finishing import finish, pressing_slopes, run_away
from mcmcpdf.fitting.local import SAME_CHI2, Descender, approach_from_afar, descender_at
from mcmcpdf.fitting.search import Watcher, polish, search
from mcmcpdf.inference.optimise.hessian import within_one_sigma
from mcmcpdf.model.posterior import Posterior
from mcmcpdf.records import record

NEGLIGIBLE_WEIGHT = 5e-4  # A mode this light moves no quantile that a run can measure.
_VALLEY_WIDTH, _VALLEY_DISTANCE = 300, 30  # in units of the fit's errors; true modes stay far below both
_SLIGHT_WEIGHT = 0.01  # A minimum this light is not the fit, and a valley this light spoils no 95% interval.


@record
class Minimum:
    """A local minimum of χ² - 2 ln(prior). `chi2` leaves the prior out.

    `weight` is its share of the posterior in the Gaussian approximation. It is `valid` if MIGRAD accepts it,
    its Hessian is positive, and no parameter has run away.
    """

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
    runaway_at_fit: Array | None = None  # the parameters in which the fit itself is no minimum, if any

    @property
    def values(self) -> Array:
        """The parameters at the fit."""
        return self.minima[0].values

    @property
    def chi2(self) -> float:
        """Without the prior."""
        return self.minima[0].chi2

    @property
    def covariance(self) -> Array:
        """Twice the inverse Hessian of χ² - 2 ln(prior)."""
        return self.minima[0].covariance

    @property
    def errors(self) -> Array:
        """For Δχ² = 1."""
        return np.sqrt(np.diag(self.covariance))

    @property
    def valid(self) -> bool:
        """See Minimum."""
        return self.minima[0].valid

    def _is_flat_valley(self, minimum: Minimum) -> bool:
        return bool((np.diag(minimum.covariance) > (_VALLEY_WIDTH * self.errors) ** 2).any())

    @property
    def modes(self) -> list[Minimum]:
        """The fit, and the other minima that chains must visit."""
        settled = [minimum for minimum in self.minima if not self._is_flat_valley(minimum)]
        least = NEGLIGIBLE_WEIGHT * sum(minimum.weight for minimum in settled)
        return [settled[0], *(minimum for minimum in settled[1:] if minimum.weight > least)]

    @property
    def runaway(self) -> Array:
        """Which parameters lead far off to a flat valley with weight: the mark of an improper posterior."""
        found = np.zeros(len(self.values), dtype=bool)
        for minimum in self.minima:
            if minimum.weight > _SLIGHT_WEIGHT and self._is_flat_valley(minimum):
                found |= np.abs(minimum.values - self.values) > _VALLEY_DISTANCE * self.errors
        for others in (self.runaway_in_warm_up, self.runaway_at_fit):
            found |= False if others is None else others
        return found


def _finish_centred(posterior: Posterior, start: Array) -> tuple[Array, Array, bool]:
    return finish(posterior.changed(centre=start), start)


def _weighed(posterior: Posterior, starts: Array, map: Map) -> list[Minimum]:
    """The minima near these points, deepest first. Two that MIGRAD takes to one place count once."""
    finished = zip(*map(partial(_finish_centred, posterior), list(starts)), strict=True)
    values, covariances, valid = (np.array(column) for column in finished)
    log_densities = posterior.log_density(values)
    rows: list[int] = []
    for row in np.argsort(-log_densities, kind="stable").tolist():
        # Where an amplitude is held at zero its exponents are free. That is a ledge above a minimum.
        if not valid[row] and valid[rows].any() and pressing_slopes(posterior, values[row]).any():
            continue
        level = [kept for kept in rows if 2 * (log_densities[kept] - log_densities[row]) < SAME_CHI2]
        if not any(within_one_sigma(values[row], values[kept], covariances[kept]) for kept in level):
            rows.append(row)
    log_masses = (log_densities + np.linalg.slogdet(covariances)[1] / 2)[rows]
    weights = np.exp(log_masses - np.logaddexp.reduce(log_masses))
    chi2 = posterior.chi2(values).tolist()
    return [
        Minimum(values[row], chi2[row], covariances[row], weight, bool(valid[row]))
        for row, weight in zip(rows, weights.tolist(), strict=True)
    ]


def _capped_weight(minimum: Minimum) -> float:
    """A weight for choosing the fit, by which a minimum gains nothing from lying far out.

    The plain weight grows with the widths, so a flat valley at a parameter of 1e6 would outweigh any true
    minimum. Here each width counts as a share of its parameter's value, and as 1 at most.
    """
    sizes = np.hypot(1, minimum.values)
    return minimum.weight * np.exp(-np.linalg.slogdet(minimum.covariance + np.diag(sizes**2))[1] / 2)


def choose_fit(minima: list[Minimum], from_start: Array) -> Fit:
    """The deepest minimum that weighs at least as much as the one at `from_start`, and is not slight."""
    weights = np.array([_capped_weight(minimum) for minimum in minima])
    reached = [within_one_sigma(from_start, minimum.values, minimum.covariance) for minimum in minima]
    least = max([_SLIGHT_WEIGHT * weights.max(), *weights[reached][:1]])
    first = minima[np.argmax(weights >= least)]
    return Fit((first, *(minimum for minimum in minima if minimum is not first)))


def _checked_for_runaways(posterior: Posterior, fit: Fit) -> Fit:
    if not (runaway := run_away(posterior, fit.values, fit.covariance)).any():
        return fit
    return Fit((replace(fit.minima[0], valid=False), *fit.minima[1:]), runaway_at_fit=runaway)


def find_fit(posterior: Posterior, map: Map = map, watch: Watcher = lambda chi2, tasks: None) -> Fit:
    """Search for the minima, finish and weigh each, and choose the fit among them."""
    if posterior.state.minima is not None and posterior.state.values is None:
        return refit(posterior, posterior.state.minima, map)
    descender = descender_at(posterior, approach_from_afar(posterior, posterior.start))
    from_start = polish(descender, descender.centre[None], map)
    ends = search(descender, from_start, map, watch).values
    watch(float(posterior.chi2(ends[0])[0]), len(ends))
    minima = _weighed(posterior, ends, map)
    return _checked_for_runaways(posterior, choose_fit(minima, from_start.values[0]))


def minima_of(fit: Fit) -> Array:
    """The places (minima, d) of all minima, the fit's first."""
    return np.array([minimum.values for minimum in fit.minima])


def refit(posterior: Posterior, minima: Array, map: Map = map) -> Fit:
    """The fit from the `minima` of nearly the same posterior, as with a coarser basis, and no new search."""
    ends = polish(Descender(posterior, minima[0]), minima, map)
    return _checked_for_runaways(posterior, choose_fit(_weighed(posterior, ends.values, map), ends.values[0]))


def local_fit(posterior: Posterior, start: Array | None = None) -> Fit:
    """The one minimum that `start`, by default the card's, leads to. There is no search for others."""
    centre = approach_from_afar(posterior, posterior.start if start is None else start)
    return _checked_for_runaways(posterior, fit_near(Descender(posterior, centre), centre[None]))


def fit_near(descender: Descender, starts: Array) -> Fit:
    """The lowest minimum reached from these points, whose predictions are near those of the minima."""
    descent = descender.descend(starts)
    values, covariance, valid = finish(descender.target, descent.values[descent.chi2.argmin()])
    return Fit((Minimum(values, float(descender.posterior.chi2(values)[0]), covariance, 1.0, valid),))
