"""The t0 predictions, which a fit reproduces when they scale its errors (Ball et al., arXiv:0912.2276)."""

import numpy as np

from mcmcpdf.arrays import Array, Map
from mcmcpdf.fitting.local import Descender, approach_from_afar
from mcmcpdf.fitting.minima import find_fit, minima_of, refit
from mcmcpdf.inference.optimise.hessian import within_one_sigma
from mcmcpdf.model.posterior import Posterior

_SETTLED = 1e-4  # a relative change of the predictions, far below any normalisation error
_ITERATIONS = 20  # Three or four are usual.
_CHANGES_OF_FIT = 3  # Two minima that each prefer the other's t0 would alternate for ever.


def _iterated(posterior: Posterior, values: Array) -> tuple[Posterior, Array]:
    """The posterior with the t0 of the minimum near these values, and that minimum."""
    t0 = posterior.predictions(values)[0]
    for _ in range(_ITERATIONS):
        values = Descender(posterior.changed(t0=t0), values).descend(values[None]).values[0]
        previous, t0 = t0, posterior.predictions(values)[0]
        if np.allclose(t0, previous, rtol=_SETTLED):
            break
    return posterior.changed(t0=t0), values


def with_t0(posterior: Posterior, map: Map, local: Array | None = None) -> Posterior:
    """The posterior with the t0 of its fit, or of the minimum that a `local` start leads to.

    Finding the fit takes a search. Its minima stay in the state, so that `find_fit` does not search again.
    """
    if not posterior.names:
        return posterior.changed(t0=posterior.predictions(posterior.start)[0])
    start = posterior.start if local is None else local
    posterior, values = _iterated(posterior, approach_from_afar(posterior, start))
    if local is not None:
        return posterior
    fit = find_fit(posterior, map)
    for _ in range(_CHANGES_OF_FIT):
        if within_one_sigma(values, fit.values, fit.covariance):
            break
        posterior, values = _iterated(posterior, fit.values)
        fit = refit(posterior, minima_of(fit), map)
    return posterior.changed(minima=minima_of(fit))
