"""Targets, units and target-mass corrections against closed forms."""

import numpy as np
import pytest
from scipy.integrate import quad

from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.data.dis import PROTON_MASS
from mcmcpdf.theory import build_operator
from tests.theory import toy

X = np.array([0.003, 0.1, 0.45, 0.8])
START = {"order": "LO", "q0_squared": 2.0, "electroweak": {"m_z": 91.1876}}


def parton_model(x, up=4 / 9, down=1 / 9):
    _, uv, dv, ubar, dbar, s = toy.les_houches(x)
    return up * (uv + 2 * ubar) + down * (dv + 2 * dbar) + 2 / 9 * s


def test_proton_deuteron_and_their_ratio():
    targets = ("proton", "deuteron/proton", "deuteron")
    data = toy.make_data([DisProcess("NC", "F2", 0, target) for target in targets], X, 2.0)
    proton, deuteron = parton_model(X), parton_model(X, 5 / 18, 5 / 18)
    expected = np.concatenate([proton, deuteron / proton, deuteron])
    np.testing.assert_allclose(
        toy.predict(toy.make_card(**START), data), expected, rtol=3e-5
    )  # the Z's share


def test_gradient_of_a_ratio():
    processes = [DisProcess("NC", "reduced", 1, "deuteron/proton"), DisProcess("CC", "reduced", 1)]
    operator = build_operator(toy.make_card(**START), toy.make_data(processes, X, 20.0))
    assert operator.matrix is None
    rng = np.random.default_rng(1)
    values, weights = toy.node_values(operator.x), rng.standard_normal((1, operator.points))
    step = 1e-6 * values * rng.standard_normal(values.shape)
    up, down = (operator.apply(values + sign * step, toy.NO_THEORY)[0] for sign in (1, -1))
    gradient = operator.apply(values, toy.NO_THEORY)[1](weights)[0]
    assert np.sum(gradient * step) == pytest.approx(np.sum(weights * (up - down)) / 2, rel=1e-6)


def test_neutral_current_cross_section_in_picobarn():
    data = toy.make_data([DisProcess("NC", "differential", 0)], X, 2.0, y=0.5)
    expected = 0.3893793e9 * 2 * np.pi / 137.036**2 / (X * 4) * 1.25 * parton_model(X)
    np.testing.assert_allclose(toy.predict(toy.make_card(**START), data), expected, rtol=3e-5)


def test_target_mass_corrections_against_direct_integration():
    """F₂ and F₁ as Schienbein et al. give them, arXiv:0709.1775, combined into σ_r."""
    mu, y, expected = PROTON_MASS**2 / 2.0, 0.7, []
    for x in X:
        r = np.sqrt(1 + 4 * mu * x**2)
        xi = 2 * x / (1 + r)
        h2 = quad(lambda u: parton_model(u) / u**2, xi, 1)[0]
        g2 = quad(lambda u, xi=xi: (u - xi) * parton_model(u) / u**2, xi, 1)[0]
        f2 = (
            x**2 / (xi**2 * r**3) * parton_model(xi)
            + 6 * mu * x**3 / r**4 * h2
            + 12 * mu**2 * x**4 / r**5 * g2
        )
        f1 = x / (xi * r) * parton_model(xi) / (2 * xi) + mu * x**2 / r**2 * h2 + 2 * mu**2 * x**3 / r**3 * g2
        expected.append(f2 - y**2 / (1 + (1 - y) ** 2) * (r**2 * f2 - 2 * x * f1))
    data = toy.make_data([DisProcess("NC", "reduced", 0)], X, 2.0, y)
    found = toy.predict(toy.make_card(**START, target_mass_corrections=True), data)
    np.testing.assert_allclose(found, expected, rtol=3e-5)


def test_polarisation_scales_the_charged_current_and_factors_scale_points():
    """Only left-handed electrons and right-handed positrons make a W."""
    card, points = toy.make_card(), ([0.01, 0.3], [300.0, 5000.0])
    for charge in (1, -1):
        keys = [{}, {"polarisation": 0.6}, {"factors": np.array([2.0, 3.0])}]
        processes = [DisProcess("CC", "differential", charge, **each) for each in keys]
        plain, polarised, scaled = toy.predict(card, toy.make_data(processes, *points)).reshape(3, 2)
        np.testing.assert_allclose(polarised, (1 + 0.6 * charge) * plain)
        np.testing.assert_allclose(scaled, [2, 3] * plain)
