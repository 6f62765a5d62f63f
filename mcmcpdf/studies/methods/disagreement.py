"""Where the methods that should agree do not, and whether non-Gaussianity explains it."""

from typing import NamedTuple

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.inference.optimise.hessian import eigenvectors
from mcmcpdf.studies.methods.comparison import Comparison
from mcmcpdf.studies.methods.intervals import GAUSSIAN_POINTS, SIGMAS, Intervals, excess

# In a linear model these give one interval. Tolerances and the envelope differ from it by design.
ALIKE = ("replicas", "hessian", "asymmetric", "lagrange", "gaussian")
THRESHOLD = 0.15  # in the posterior's half-widths, besides the Monte Carlo noise

UNEXPLAINED = "unexplained"

_QUANTILE_NOISE = 1.5  # √n times the error of a normal sample's 68% end, in σ
_JOINT_DRAWS = 500
_JOINT_LIMIT = 0.5  # in χ²


class Disagreement(NamedTuple):
    """A method whose 68% interval for a quantity is not the posterior's."""

    quantity: str
    method: str
    distance: float  # of the further end from the posterior's, in its half-widths
    cause: str


def _distance(ours: Intervals, theirs: Intervals, level: int = 0, shift: Array | float = 0.0) -> Array:
    gaps = np.maximum(
        *(abs(a[level] - shift - b[level]) for a, b in zip(ours.ends, theirs.ends, strict=True))
    )
    return theirs.in_widths(gaps) / SIGMAS[level]


def _departure(found: Intervals) -> Array:
    """How far the ends lie from those of a normal distribution with the same centre and 68% width."""
    widths = np.outer(SIGMAS, found.half_width)
    normal = Intervals(found.centre, found.centre - widths, found.centre + widths)
    return np.maximum(_distance(normal, found, 0), _distance(normal, found, 1))


def quadratic_error(comparison: Comparison) -> float:
    """The median error of the Hessian's Δχ² on posterior draws: zero if the posterior is normal."""
    fit, theta = comparison.fit, comparison.result.thinned(_JOINT_DRAWS).theta
    assert fit is not None
    standard = np.linalg.lstsq(eigenvectors(fit.covariance).T, (theta - fit.values).T)[0]
    return float(np.median(abs(excess(comparison.posterior, fit, theta) - (standard**2).sum(axis=0))))


def disagreements(comparison: Comparison) -> list[Disagreement]:
    """Each quantity's methods whose 68% interval differs from the posterior's."""
    found, result, fit = comparison.intervals, comparison.result, comparison.fit
    if not (fit and "posterior" in found):
        return []
    posterior, everywhere = found["posterior"], np.ones(len(comparison.names), dtype=bool)
    chain_variance = 1 / max(np.nan_to_num(result.verdict.ess), 1)
    sizes = {"replicas": len(result.replicas or ()), "gaussian": GAUSSIAN_POINTS}
    shapes = {
        "non-Gaussian: skewed or heavy-tailed": _departure(posterior)
        > THRESHOLD / 2 + 3 * chain_variance**0.5,
        "non-Gaussian: χ² profile not a parabola": _departure(found.get("lagrange", found["hessian"]))
        > THRESHOLD / 2,
        "non-Gaussian: curved in other directions": everywhere & (quadratic_error(comparison) > _JOINT_LIMIT),
    }
    listed = []
    for method in (name for name in ALIKE if name in found):
        limit = THRESHOLD + 2 * _QUANTILE_NOISE * np.sqrt(chain_variance + 1 / sizes.get(method, np.inf))
        causes = {
            "the run failed its checks": everywhere & (not posterior.sound),
            "the fit or profile did not converge": everywhere & (not found[method].sound),
        }
        if method == "replicas" and result.stored.replicas:
            shift = comparison.quantities(result.stored.replicas.centre)[0] - found["hessian"].centre
            causes["replicas scatter about the t0 fit"] = (
                _distance(found[method], posterior, 0, shift) < limit
            )
            causes["replicas leave out the normalisations"] = (
                found[method].half_width < (1 - THRESHOLD) * posterior.half_width
            ) & (result.card.replicas.normalisation == "fitted")
        causes |= shapes | {UNEXPLAINED: everywhere}
        distances = _distance(found[method], posterior)
        for at in np.flatnonzero(distances > limit):
            cause = next(cause for cause, holds in causes.items() if holds[at])
            listed.append(Disagreement(comparison.names[at], method, float(distances[at]), cause))
    return sorted(listed, key=lambda each: comparison.names.index(each.quantity))
