"""Every form against SciPy's quadrature and finite differences."""

import numpy as np
import pytest
from scipy.integrate import simpson

from mcmcpdf.card.expression import evaluate
from tests.model.forms import FORMS, STARTS, USUAL, card_of, near_start, parametrisation_at

X = np.geomspace(1e-5, 0.9, 12)

every_form = pytest.mark.parametrize("form", FORMS)


@every_form
def test_the_sum_rules_hold(form):
    card, logit = card_of(FORMS[form]), np.linspace(-75, 15, 3001)
    x = 1 / (1 + np.exp(-logit))
    values = parametrisation_at(card, x).evaluate(near_start(card, 3)).values * (1 - x)[:, None]
    xf = dict(zip(card.pdfs.flavours, values, strict=True))
    antistrange = xf.get("sbar", xf["s"])
    partons = (
        xf["g"] + xf["uv"] + xf["dv"] + 2 * (xf["ubar"] + xf["dbar"] + xf.get("c", 0)) + xf["s"] + antistrange
    )
    sums = simpson([xf["uv"], xf["dv"], xf["s"] - antistrange, partons * x[:, None]], x=logit, axis=1)
    np.testing.assert_allclose(sums, np.tile([[2], [1], [0], [1]], 3), atol=2e-7)
    assert ("sbar" in xf) == (np.abs(xf["s"] - antistrange).max() > 1e-4)


@every_form
def test_the_pull_back_is_the_gradient(form):
    card, generator = card_of(FORMS[form]), np.random.default_rng(1)
    nodes = X * generator.uniform(0.9, 1, (len(card.pdfs.flavours), 1)) ** (not card.replicas_only)
    parametrisation = type(parametrisation_at(card, X))(card, list(card.sampled), nodes)
    theta = near_start(card, 1)
    values, _, pull_back = parametrisation.evaluate(theta)
    weights, steps = generator.standard_normal(values.shape), 1e-6 * np.eye(len(theta))
    change = parametrisation.evaluate(theta + steps).values - parametrisation.evaluate(theta - steps).values
    trained = slice(card.pdfs.network.weights if card.replicas_only else None)
    expected = (change * weights).sum(axis=(0, 1)) / 2e-6
    np.testing.assert_allclose(pull_back(weights)[trained, 0], expected[trained], rtol=1e-5, atol=1e-7)
    start = np.array([[entry.start] for entry in card.sampled.values()])
    assert parametrisation.evaluate(start).terms.allowed().all()


@every_form
def test_single_precision_with_given_weights_stays_single_and_agrees(form):
    card, logit = card_of(FORMS[form]), np.linspace(-50, 12, 400)
    x, theta = 1 / (1 + np.exp(-logit)), near_start(card, 4)
    exact = parametrisation_at(card, x).evaluate(theta)
    weights = np.array([1 - x, x * (1 - x)]) * (logit[1] - logit[0])
    quadrature = (exact.terms.moments[..., 0].T != 0)[..., None] * weights
    quick = parametrisation_at(card, x, quadrature=quadrature, dtype=np.float32).evaluate(theta.astype("f4"))
    np.testing.assert_allclose(quick.values[:, x > 1e-7], exact.values[:, x > 1e-7], rtol=1e-3, atol=1e-4)
    assert quick.values.dtype == quick.pull_back(np.ones_like(quick.values)).dtype == np.float32


@pytest.mark.parametrize(
    ("form", "key", "weights"),
    [
        ("asymmetric", "s + sbar", {"s": 1, "sbar": 1}),
        ("msht", "2*(ubar + dbar) + s + sbar", {"ubar": 2, "dbar": 2, "s": 1, "sbar": 1}),
        ("difference", "dbar - ubar", {"dbar": 1, "ubar": -1}),
    ],
)
def test_a_combination_is_what_the_card_says(form, key, weights):
    card, term = card_of(FORMS[form]), FORMS[form][key]
    values = parametrisation_at(card, X).evaluate(np.array([[*STARTS.values()]]).T).values[..., 0]
    found = sum(weight * values[card.pdfs.flavours.index(name)] for name, weight in weights.items())
    np.testing.assert_allclose(
        found, evaluate(term["A"], STARTS) * X ** term["B"] * (1 - X) ** term["C"], 1e-9
    )


def test_a_ratio_near_its_pole_is_not_allowed():
    card = card_of(FORMS["msht"])
    theta = np.array([[*(STARTS | {"b": b}).values()] for b in (0, -3)]).T
    assert parametrisation_at(card, [0.5]).evaluate(theta).terms.allowed().tolist() == [True, False]


def test_linear_coefficients_belong_to_one_polynomial_alone():
    def linear(pdfs):
        blocks = parametrisation_at(card_of(pdfs), X).form.linear_coefficients()
        return {tuple(rows): [list(STARTS)[column] for column in columns] for rows, columns in blocks}

    assert linear(USUAL) == {(1,): ["a"], (4,): ["b", "c"]}
    tied = {
        "uv": USUAL["uv"] | {"E": "a", "D": "Bv"},
        "s": USUAL["s"] | {"D": "b"},
        "g": USUAL["g"] | {"E": "a**2"},
    }
    assert linear(USUAL | tied) == {(4,): ["c"]}
    assert linear(FORMS["msht"]) == {}
