"""Charged-current production of a massive charm quark to order α_s, at μ = Q.

Gottschalk's coefficient functions, as corrected by Glück, Kretzer and Reya, hep-ph/9603304, eqs. A.1 to A.7
with tables 1 and 2. Their variable is λ = Q² / (Q² + m²), and the convolution is taken at x / λ.
"""

import numpy as np

from mcmcpdf.arrays import Array
from mcmcpdf.theory.dis.observables import Probe
from mcmcpdf.theory.dis.series import Series
from mcmcpdf.theory.flavours import CHANNELS, QUARKS
from mcmcpdf.theory.qcd.constants import CF, ZETA2
from mcmcpdf.theory.xspace.convolution import Fraction, Kernel, Quadrature


def _quark_kernels(fraction: Fraction, lam: Array, owner: Array) -> list[Kernel]:
    """H₁, H₂ and H₃. `lam` has one entry for each point."""
    z, zb, l0, l1 = fraction
    k_a = (1 - lam) / lam * np.log1p(-lam)
    delta = -3 / 2 * np.log(lam) - 4 - 1 / (2 * lam) - 2 * ZETA2 - (1 + 3 * lam) / (2 * lam) * k_a
    lam = lam[owner, None]
    damped = 1 - lam * z
    log = 2 * l1 - np.log(damped * lam)
    regular = -(1 + z**2) * l0 / zb - (1 + z) * log
    singular = 2 * (log - 1) / zb + zb / (2 * damped**2)
    # B₁ is -2 at z = 1, and B₂ is 0: these are (B₁ + 2) / (1 - z), B₂ / (1 - z) and A.
    own = [(3 - z, z, 0), (2 + 2 * z - 2 / z, 1 + 2 / z, k_a), (1 + z, 1, 0)]
    return [
        Kernel(2 * CF * (regular + b1 + b2 * zb / damped), 2 * CF * singular, 2 * CF * (delta + a))
        for b1, b2, a in own
    ]


def _gluon_kernels(fraction: Fraction, lam: Array) -> list[Kernel]:
    z, zb, l0, l1 = fraction
    rest, damped = 1 - lam, 1 - lam * z
    log = np.log(damped / rest) - l0
    splitting = (z**2 + zb**2) / 2
    common = splitting * (2 * l1 - np.log(damped * lam) - l0)
    own = [
        (1, 4 * lam, rest * z / damped - 1, 2, -4),
        (1, 8 - 18 * rest + 12 * rest**2, rest / damped - 1, 6 * lam, -12 * lam),
        (-1, 2 * rest, 0, -2 * zb, 2),
    ]
    return [
        Kernel(2 * (common + c1 * z * zb + c2 + (sign * splitting + rest * z * (c3 + lam * z * c4)) * log))
        for sign, c1, c2, c3, c4 in own
    ]


def charged_current(probe: Probe, mass2: float) -> Series:
    """Charm made from a d or s quark or a gluon."""
    lam = 1 / (1 + mass2 / probe.q2[probe.terms.point])
    is_open = probe.terms.x < lam
    lam, point = lam[is_open], probe.terms.point[is_open]
    x = probe.terms.x[is_open] / lam
    quadrature = Quadrature(probe.grid, x)
    f2, fl, f3 = probe.terms.weights[:, is_open, None]
    strengths = probe.mixing[QUARKS.index("c")] * (np.arange(6) < 3)
    even, _, odd = probe.charged_couplings(strengths)[..., None]

    def combine(h1: Array, h2: Array, h3: Array) -> tuple[Array, Array]:
        """F₂ is H₂, F_L is H₂ - λ H₁, and xF₃ is λ H₃."""
        parity_even = (f2 + fl) * h2 - fl * lam[:, None] * h1
        return probe.per_point(point, parity_even), probe.per_point(point, f3 * lam[:, None] * h3)

    series = np.zeros((2, CHANNELS, len(probe.x), probe.grid.size))
    born = [probe.grid.interpolation(x)] * 3
    quark = map(quadrature.matrix, _quark_kernels(quadrature.fraction, lam, quadrature.owner))
    for order, (on_even, on_odd) in enumerate([combine(*born), combine(*quark)]):
        series[order] = even * on_even + odd * on_odd
    gluon = _gluon_kernels(quadrature.fraction, lam[quadrature.owner, None])
    on_even, on_odd = combine(*map(quadrature.matrix, gluon))
    series[1, 0] = strengths.sum() * (on_even + probe.process.lepton_charge * on_odd)
    return series
