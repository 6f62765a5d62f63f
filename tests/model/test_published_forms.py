"""The forms of CT18 and MSHT20 against member 0 of their LHAPDF sets, at the sets' lowest scale.

The coefficients were fitted to the grids apart from this package. The sum rules give the other amplitudes.
"""

import numpy as np

from tests.model.forms import card_of, parametrisation_at


def xf(pdfs, x):
    """Rows of x; columns of flavours."""
    return parametrisation_at(card_of(pdfs, {}), x).evaluate(np.zeros((0, 1))).values[..., 0].T


def test_ct18():
    def term(amplitude, rise, fall, *bernstein, stretch=1):
        return {"A": amplitude, "B": rise, "C": fall, "bernstein": list(bernstein), "stretch": stretch}

    pdfs = {
        "g": term("sum_rule", 0.531, 3.1481, 10.3388, -2.65957, "(3 + 2 * 0.531) / 3", 1),
        "uv": term("sum_rule", 0.7631, 3.0357, 2.13572, -0.14711, 2.56724, "1 + 0.7631 / 2", 1),
        "dv": term("sum_rule", 0.7633, 3.0388, 6.75264, 3.00676, 7.51869, "1 + 0.7633 / 2", 1),
        "ubar": term(0.41426, -0.0219, 7.7366, 1, 0.61792, 0.1949, 0.8709, 0.26667, 0.73319, stretch=4),
        "dbar": term(0.41426, -0.0219, 7.7366, 1, 0.29223, 0.64694, 0.47494, 0.74137, 1, stretch=4),
        "s": term(0.28842, -0.0219, 10.3099, 1, 0.46597, 0.46597, 0.22524, 0.22524, 1, stretch=4),
    }
    ct18nnlo = [
        [0.65916, 0.035009, 0.017246, 0.36707, 0.33024, 0.24257],
        [1.7508, 0.40382, 0.24341, 0.14453, 0.17954, 0.061768],
        [0.35713, 0.68697, 0.27559, 0.017365, 0.02516, 0.0062725],
    ]
    np.testing.assert_allclose(xf(pdfs, [0.00111378, 0.0608101, 0.301194]), ct18nnlo, rtol=5e-4)


def test_msht20():
    def term(rise, fall, *series, **amplitude):
        chebyshev = [coefficient / series[0] for coefficient in series[1:]]
        return {"A": series[0], "B": rise, "C": fall, "chebyshev": chebyshev} | amplitude

    pdfs = {
        "uv": term(
            0.675, 2.7083, 3.58558, 0.20111, -0.29805, 0.84605, 0.4224, -0.00154, 0.12254, A="sum_rule"
        ),
        "dv": term(
            0.506, 3.6908, 1.71167, -0.74611, 0.13469, 0.00136, 0.74198, -0.36267, 0.34704, A="sum_rule"
        ),
        "2 * (ubar + dbar) + s + sbar": term(
            -0.01798, 12.84928, 56.0617, -90.72812, 51.47606, -19.31996, 4.88982, -0.72505, 0.26
        ),
        "s + sbar": term(
            -0.018042, 18.02743, 87.95446, -146.70411, 83.79001, -28.38236, 1.93823, 2.82717, -1.05924
        ),
        "s - sbar": [term(0.222082, 6.591244, -0.0161075), term(1.222082, 6.591244, "sum_rule")],
        "dbar / ubar": term(0, 5.669726, 4.90218, -3.92598, -0.95416, -0.2868, 3.00576, -2.76442, 1.00548),
        # The set has a photon, which takes some of the momentum.
        "g": [
            term(-0.459466, 2.112436, 0.942418, -1.076911, 0.686893, -0.514842, 0.276566),
            term(-0.457001, 65.36182, -0.34078),
        ],
    }
    msht20qed_nnlo = [
        [-1.6571, 0.037156, 0.033519, 0.28636, 0.23833, 0.25962, 0.26295],
        [1.3499, 0.32263, 0.17713, 0.15056, 0.18462, 0.091568, 0.087086],
        [0.39435, 0.74097, 0.3229, 0.026411, 0.032679, 0.016366, 0.0051429],
    ]
    np.testing.assert_allclose(xf(pdfs, [0.001, 0.05, 0.3]), msht20qed_nnlo, rtol=1e-3)
