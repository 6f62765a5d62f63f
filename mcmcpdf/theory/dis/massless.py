"""Massless MS-bar coefficient functions of F₂, F_L and xF₃ at μ = Q.

One loop: Bardeen, Buras, Duke and Muta. Two loops: the parametrisations of van Neerven and Vogt,
hep-ph/9907472 (non-singlet) and hep-ph/0006154 (singlet). `plus` acts on q + q̄ and `minus` on q - q̄;
`qg` and `pure_singlet` include the sum over flavours.
"""

from functools import lru_cache

from mcmcpdf.theory.flavours import FlavourMap
from mcmcpdf.theory.qcd.constants import CF, ZETA2
from mcmcpdf.theory.qcd.orders import up_to
from mcmcpdf.theory.qcd.splitting import sector_matrices
from mcmcpdf.theory.xspace.convolution import Fraction, Kernel, node_quadrature
from mcmcpdf.theory.xspace.grid import Grid

Kernels = dict[str, Kernel]


def one_loop(fraction: Fraction, nf: int) -> tuple[Kernels, Kernels, Kernels]:
    """F₂: hep-ph/0504242, eqs. 4.3 and 4.4. F_L: hep-ph/0411112, eq. 3. xF₃: hep-ph/9912355, eq. 155."""
    z, zb, l0, l1 = fraction
    regular = 2 * CF * (3 + 2 * z - (1 + z) * l1 - (1 + z**2) * l0 / zb)
    f2 = Kernel(regular, CF * (4 * l1 - 3) / zb, -CF * (9 + 4 * ZETA2))
    fl = Kernel(4 * CF * z)
    f3 = f2._replace(regular=regular - 2 * CF * (1 + z))
    return (
        {"plus": f2, "minus": f2, "qg": Kernel(2 * nf * ((z**2 + zb**2) * (l1 - l0) - 1 + 8 * z * zb))},
        {"plus": fl, "minus": fl, "qg": Kernel(8 * nf * z * zb)},
        {"plus": f3, "minus": f3},
    )


def two_loop(fraction: Fraction, nf: int) -> tuple[Kernels, Kernels, Kernels]:
    """F₂, F_L and xF₃, as in van Neerven and Vogt's routines xc2ns2p, xc2sg2p, xclns2p, xclsg2p, xc3ns2p."""
    return _two_loop_f2(fraction, nf), _two_loop_fl(fraction, nf), _two_loop_f3(fraction, nf)


# fmt: off
def _with_soft_terms(regular: Kernel, fraction: Fraction, nf: int) -> Kernel:
    """Add the distributions that F₂ and xF₃ share."""
    l1 = fraction.log_complement
    soft = (
        ((14.2222 * l1 - 61.3333) * l1 - 31.105) * l1 + 188.64 + nf * ((1.77778 * l1 - 8.5926) * l1 + 6.3489)
    )
    return Kernel(regular.regular, soft / fraction.complement, regular.delta - 338.531 + 46.844 * nf)


def _two_loop_f2(fraction: Fraction, nf: int) -> Kernels:
    z, zb, l0, l1 = fraction
    l03, l13 = l0 * l0 * l0, l1 * l1 * l1
    common = -17.19 * l13 + 71.08 * l1**2 + nf * (
        -5.691 - 37.91 * z + 2.244 * l0**2 + 5.770 * l0 - 1.707 * l1**2 + 22.95 * l1
        + l0 * l1 * (3.036 * l0 + 17.97)
    )
    plus = (
        -69.59 - 1008 * z - 2.835 * l03 - 17.08 * l0**2 + 5.986 * l0 - 660.7 * l1
        + l0 * l1 * (95.09 * l0 - 174.8 * l1)
    )
    minus = (
        -84.18 - 1010 * z - 3.748 * l03 - 19.56 * l0**2 - 1.235 * l0 - 663.0 * l1
        + l0 * l1 * (80.41 * l0 - 192.4 * l1)
    )
    pure_singlet = (
        5.290 * zb / z + 4.310 * l03 - 2.086 * l0**2 + 39.78 * l0 - 0.101 * zb * l13
        + l0 * l1 * (30.23 - (24.75 - 13.80 * z) * l0)
    )
    gluon = (
        (11.90 + 1494 * l1) / z + 5.319 * l03 - 59.48 * l0**2 - 284.8 * l0 + 392.4 - 1483 * l1
        + (6.445 + 209.4 * zb) * l13 - 24.00 * l1**2 - l0 * l1 * (724.1 * l0 + 871.8 * l1)
    )
    return {
        "plus": _with_soft_terms(Kernel(plus + common, delta=0.485 - 0.0035 * nf), fraction, nf),
        "minus": _with_soft_terms(Kernel(minus + common, delta=0.537 - 0.0035 * nf), fraction, nf),
        "pure_singlet": Kernel(nf * pure_singlet),
        "qg": Kernel(nf * gluon, delta=-0.28 * nf),
    }


def _two_loop_fl(fraction: Fraction, nf: int) -> Kernels:
    z, zb, l0, l1 = fraction
    common = 16 / 27 * nf * (6 * z * l1 - 12 * z * l0 - 25 * z + 6)
    plus = (
        -40.41 + 97.48 * z + (26.56 * z - 0.031) * l0**2 - 14.85 * l0 + 13.62 * l1**2
        - (55.79 + 150.5 * l0) * l1
    )
    minus = (
        -52.27 + 100.8 * z + (23.29 * z - 0.043) * l0**2 - 22.21 * l0 + 13.30 * l1**2
        - (59.12 + 141.7 * l0) * l1
    )
    pure_singlet = (
        (15.94 - 5.212 * z) * zb**2 * l1 + (0.421 + 1.520 * z) * l0**2 + 28.09 * zb * l0
        - (2.370 / z - 19.27) * zb**3
    )
    gluon = (
        zb * ((94.74 - 49.20 * z) * l1**2 + 864.8 * l1 + 39.66 * l0 - 5.333 / z)
        + z * l0 * (1161 * l1 + 60.06 * l0)
    )
    return {
        "plus": Kernel(plus + common, delta=-0.164),
        "minus": Kernel(minus + common, delta=-0.150),
        "pure_singlet": Kernel(nf * pure_singlet),
        "qg": Kernel(nf * gluon),
    }


def _two_loop_f3(fraction: Fraction, nf: int) -> Kernels:
    z, _, l0, l1 = fraction
    l03, l13 = l0 * l0 * l0, l1 * l1 * l1
    common = -15.20 * l13 + 94.61 * l1**2 + nf * (
        -6.337 - 14.97 * z + 2.207 * l0**2 + 8.683 * l0 + 0.042 * l13 - 0.808 * l1**2 + 25.00 * l1
        + 9.684 * l0 * l1
    )
    plus = -242.9 - 467.2 * z - 3.049 * l03 - 30.14 * l0**2 - 79.14 * l0 - 396.1 * l1 - 92.43 * l0 * l1**2
    minus = -206.1 - 576.8 * z - 3.922 * l03 - 33.31 * l0**2 - 67.60 * l0 - 409.6 * l1 - 147.9 * l0 * l1**2
    return {
        "plus": _with_soft_terms(Kernel(plus + common, delta=0.013 * nf - 0.152), fraction, nf),
        "minus": _with_soft_terms(Kernel(minus + common, delta=0.013 * nf - 0.104), fraction, nf),
    }
# fmt: on


@lru_cache(maxsize=8)
def coefficient_maps(grid: Grid, nf: int, order: int) -> list[FlavourMap]:
    """The terms in aᵒʳᵈᵉʳ of F₂, F_L and xF₃, as maps from PDFs to each quark's share."""
    *_, at_order = up_to((one_loop, two_loop), order, "the corrections to massless DIS")
    functions = at_order(node_quadrature(grid).fraction, nf)
    return [FlavourMap.from_sectors(nf, *sector_matrices(grid, kernels)) for kernels in functions]
