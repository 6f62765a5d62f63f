"""Momentum that hides at an x so small that no data see it and no exported set holds it."""

import numpy as np

from mcmcpdf.analysis.verdict import Flaw, listing
from mcmcpdf.arrays import Array
from mcmcpdf.card.flavours import input_flavours
from mcmcpdf.model.posterior import Posterior

EXPORTED_X_MIN = 1e-7
MOST_LOST_MOMENTUM = 0.01

_SMALLEST_X = 1e-200  # Even x^-0.99 has only a hundredth of its integral below this.
_NODES = 32
_AT_FAULT = 0.2  # of the most that any flavour loses


def momentum_below_range(posterior: Posterior, theta: Array) -> Array:
    """Each input flavour's momentum (n, flavours) below EXPORTED_X_MIN, at the starting scale.

    The rule is Gauss and Legendre's in ln(1 + t), with t = ln(EXPORTED_X_MIN / x), since ∫ x^B dx falls like
    exp(-(1 + B) t) at a rate from 0.01 to a few.
    """
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    half = np.log1p(np.log(EXPORTED_X_MIN / _SMALLEST_X)) / 2
    t = np.expm1(half * (nodes + 1))
    x = EXPORTED_X_MIN * np.exp(-t)
    with np.errstate(all="ignore"):
        values = posterior.node_values(theta, x).reshape(len(theta), -1, _NODES)
    counts = [flavour.momentum_weight for flavour in input_flavours(posterior.card.pdfs.flavours)]
    # A Python factor need not be defined so far down.
    return np.where(np.isfinite(values), values, 0) @ (half * weights * (1 + t) * x) * counts


def lost_momentum(posterior: Posterior, theta: Array) -> Flaw | None:
    """A flaw if the typical row of theta has too much momentum, of either sign, below the exported range."""
    by_flavour, pdfs = momentum_below_range(posterior, theta), posterior.card.pdfs
    if (lost := np.median(np.abs(by_flavour.sum(axis=1)))) <= MOST_LOST_MOMENTUM:
        return None
    sizes = np.abs(by_flavour).mean(axis=0)
    flavours = [
        name for name, size in zip(pdfs.flavours, sizes, strict=True) if size > _AT_FAULT * sizes.max()
    ]
    exponents = dict.fromkeys(name for flavour in flavours for name in pdfs.small_x_parameters(flavour))
    free = tuple(name for name in exponents if name in posterior.names)
    return Flaw(
        free or tuple(flavours),
        f"A typical draw has {lost:.1%} of the proton's momentum below x = {EXPORTED_X_MIN:g} (limit "
        f"{MOST_LOST_MOMENTUM:.0%}), in {listing(flavours)}. No data lie there and exported sets end "
        "there, so the sum rule constrains nothing. Give a lower bound, such as -0.6, or a prior to "
        f"{listing(free) if free else 'their powers of x'}.",
    )
