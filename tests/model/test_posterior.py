import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

from mcmcpdf.card import Card
from mcmcpdf.fitting.from_card import Posterior
from mcmcpdf.fitting.starts import scatter
from mcmcpdf.model.likelihood.errors import ErrorModel
from mcmcpdf.model.likelihood.gaussian import Likelihood

ELABORATE = {
    "pdfs": {
        "g": [{"A": "sum_rule", "B": "Bg", "C": 7, "D": "Dg"}, {"A": "-Agp**2", "B": "Bg - 0.1", "C": 25}],
        "uv": [
            {"A": 0.3, "B": 1.1, "C": "Cuv"},
            {"A": "sum_rule", "B": 0.7, "C": "Cuv", "chebyshev": ["a", 0.1, "a / Cuv"]},
        ],
        "dv": {"A": "sum_rule", "B": 0.8, "C": "Cuv + 1", "D": "a", "E": "Dg"},
        "ubar": {"A": "Asea * (1 - fs)", "B": -0.15, "C": 6},
        "dbar": {"A": "Asea * (1 - fs)", "B": -0.15, "C": 1.5},
        "s": {"A": "Asea * fs", "B": -0.15, "C": 8},
    },
    "parameters": {
        name: {"start": start}
        for name, start in {
            "Bg": 0.1,
            "Dg": 1,
            "Agp": 0.3,
            "Cuv": 3.2,
            "a": -0.2,
            "Asea": 0.15,
            "fs": 0.3,
        }.items()
    },
}


@pytest.fixture(scope="module")
def elaborate(hera):
    return Posterior.build(Card.model_validate(hera.card.model_dump() | ELABORATE), hera.data)


def near_start(posterior, seed, count=1, spread=0.03):
    return scatter(posterior, posterior.start, np.full(count, spread), np.random.default_rng(seed))


def chi2_by_factorisation(errors, predictions, residuals):
    scales = np.where(predictions > 0, predictions, errors.measured)
    variances, sources = errors.variances(scales), errors.sources(scales)
    quadratic = residuals @ np.linalg.solve(np.diag(variances) + sources @ sources.T, residuals)
    return quadratic + np.log(variances / errors.variances(errors.measured)).sum()


def test_chi2_is_the_hera_formula(hera):
    theta = np.vstack([near_start(hera, 0), near_start(hera, 1, spread=0.5)])
    data = hera.data
    for chi2, t in zip(hera.chi2(theta), hera.predictions(theta), strict=True):
        d, t_or_d = data.values, np.where(t > 0, t, data.values)
        variances = data.statistical**2 * t_or_d / d + (data.uncorrelated_scaled * t_or_d / d) ** 2
        sources = data.correlated_scaled * (t_or_d / d)[:, None]
        quadratic = (d - t) @ np.linalg.solve(np.diag(variances) + sources @ sources.T, d - t)
        logarithm = np.log(variances / (data.statistical**2 + data.uncorrelated_scaled**2)).sum()
        assert chi2 == pytest.approx(quadratic + logarithm, rel=1e-9)


@given(st.integers(0, 2**32), st.sampled_from([0.01, 0.3, 3.0]))
def test_any_mixture_of_errors_matches_a_factorisation(seed, distance):
    generator = np.random.default_rng(seed)
    measured = generator.uniform(0.5, 2, 12)
    pattern = generator.random((2, 12, 5)) < generator.choice([0, 0.1, 0.8], (2, 1, 1))
    errors = ErrorModel(
        measured,
        *generator.uniform(0, 0.01, (3, 12)),
        *(0.3 * generator.standard_normal((2, 12, 5)) * pattern),
    )
    predictions = measured * (1 + distance * generator.standard_normal((4, 12)))
    likelihood = Likelihood(errors, measured, 0 * measured)
    expected = [chi2_by_factorisation(errors, row, measured - row) for row in predictions]
    np.testing.assert_allclose(
        likelihood.evaluate(predictions, measured - predictions, False)[0], expected, atol=1e-6
    )
    pulls, shifts, logarithms, _ = likelihood.parts(predictions, measured - predictions)
    np.testing.assert_allclose(
        (pulls**2 + logarithms).sum(axis=1) + (shifts**2).sum(axis=1), expected, atol=1e-6
    )


@pytest.mark.parametrize("name", ["hera", "elaborate"])
def test_gradients_match_finite_differences(request, name):
    posterior = request.getfixturevalue(name)
    for theta in near_start(posterior, 2, count=3):
        steps = 1e-5 * np.eye(len(theta))
        slope = (posterior.log_density(theta + steps) - posterior.log_density(theta - steps)) / 2e-5
        np.testing.assert_allclose(posterior.gradient(theta)[0], slope, rtol=1e-5, atol=1e-3)


def test_the_sum_rules_hold_by_quadrature(elaborate):
    theta = near_start(elaborate, 3, spread=0.1)

    def integrands(log_x):
        g, uv, dv, ubar, dbar, s = elaborate.node_values(theta, np.exp([log_x]))[0]
        return np.array([uv, dv, np.exp(log_x) * (g + uv + dv + 2 * (ubar + dbar + s))])

    np.testing.assert_allclose(integrate.quad_vec(integrands, -60, 0, epsrel=1e-9)[0], [2, 1, 1], rtol=1e-7)


@pytest.mark.parametrize("name", ["hera", "elaborate"])
def test_the_compact_basis_holds_away_from_the_start(request, name):
    posterior = request.getfixturevalue(name)
    from mcmcpdf.theory import build_operator

    theta = near_start(posterior, 4, count=20, spread=0.15)
    fine = posterior.observable(build_operator(posterior.card, posterior.data))
    np.testing.assert_allclose(
        posterior.predictions(theta) / posterior.values, fine(theta) / posterior.values, atol=1e-4
    )


def test_outside_the_support_is_minus_infinity_and_never_nan(hera):
    theta = np.tile(hera.start, (8, 1))
    for row, (name, value) in enumerate(
        [("Bg", -1), ("Buv", 0), ("Cdv", 0), ("Cg", -3), ("Euv", np.nan), ("ADbar", np.inf), ("ADbar", 1e200)]
    ):
        theta[row, hera.names.index(name)] = value
    assert (hera.log_density(theta)[:-1] == -np.inf).all()
    assert hera.log_density(theta)[-1] == pytest.approx(hera.log_density(hera.start)[0])
    assert np.isfinite(hera.gradient(theta)).all()


def test_the_wrong_shape_names_the_parameters(hera):
    with pytest.raises(ValueError, match=r"not \(n, 10\) for Bg"):
        hera.log_density(np.zeros((3, 9)))


def test_the_samplers_chi2_stays_within_its_tolerance(hera, hera_fit):
    theta = np.random.default_rng(5).multivariate_normal(hera_fit.values, hera_fit.covariance / 4, 200)
    centred = pickle.loads(pickle.dumps(hera.changed(centre=hera_fit.values)))
    assert np.abs(centred.chi2(theta) - hera.chi2(theta)).max() < 2e-3


def test_rounding_makes_no_absurd_point_look_probable(hera, hera_fit):
    """Where the nuisances absorb nearly all of a huge χ², single precision keeps none of the rest."""
    generator = np.random.default_rng(6)
    theta = hera_fit.values + 10 * hera_fit.errors * generator.standard_normal((2000, 10))
    theta[:, hera.names.index("ADbar")] *= 10 ** generator.uniform(5, 26, 2000)
    assert hera.changed(centre=hera_fit.values).chi2(theta).min() > hera_fit.chi2
