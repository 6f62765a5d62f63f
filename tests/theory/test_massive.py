"""FONLL against its limits and closed forms. test_yadism.py compares each piece with another program."""

import numpy as np
import pytest
from scipy.integrate import quad

from mcmcpdf.card.theory import TheorySettings
from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.theory import alpha_s
from mcmcpdf.theory.dis.massive import massive, massless_limit
from mcmcpdf.theory.dis.matrix import evaluate
from mcmcpdf.theory.dis.observables import Probe
from tests.theory import toy

CHARM = DisProcess("NC", "F2", 1, flavour="charm")
BOTTOM = DisProcess("NC", "reduced", 1, flavour="bottom")


def test_charm_at_the_starting_scale_is_photon_gluon_fusion():
    """Witten's coefficient function, Nucl. Phys. B104, 445, folded with the input gluon."""
    q2, mass = 1.9, 1.5
    card = toy.make_card(scheme="FONLL-A", m_charm=mass)
    ratio, x = mass**2 / q2, [1e-4, 3e-3, 0.05, 0.3]

    def integrand(z, x):
        v = np.sqrt(1 - 4 * ratio * z / (1 - z))
        logarithm = (
            (z**2 + (1 - z) ** 2 + 4 * ratio * z * (1 - 3 * z) - 8 * (ratio * z) ** 2) * 2 * np.arctanh(v)
        )
        return (logarithm + v * (8 * z * (1 - z) - 1 - 4 * ratio * z * (1 - z))) * toy.les_houches(x / z)[0]

    z_max = 1 / (1 + 4 * ratio)
    integrals = [
        quad(integrand, each, z_max, args=(each,), limit=200)[0] if each < z_max else 0 for each in x
    ]
    expected = 4 / 9 * alpha_s(card, [q2], toy.NO_THEORY)[0] / (2 * np.pi) * np.array(integrals)
    np.testing.assert_allclose(toy.predict(card, toy.make_data([CHARM], x, q2)), expected, rtol=2e-4)


def test_charged_current_below_the_threshold_is_cabibbo_suppressed_and_slowly_rescaled():
    settings = TheorySettings(scheme="FONLL-A")
    evolution, x = toy.make_evolution(settings, 1e-3), np.array([0.01, 0.2, 0.6])
    probe = Probe(
        settings, evolution.grid, DisProcess("CC", "F2", 1), x, np.full(3, 1.9), np.outer([1, 0, 0], x**0)
    )
    born = evolution.pull(massive(probe, 3, 1.9)[0], probe.q2, 3) @ toy.node_values(evolution.grid.x)[0]
    _, _, dv, _, dbar, s = toy.les_houches(np.minimum(2 * x, 1))
    np.testing.assert_allclose(born, 0.2253**2 * (dv + dbar) + (1 - 0.2253**2) * s, rtol=1e-5)


@pytest.mark.parametrize("current", ["NC", "CC"])
@pytest.mark.parametrize("function", range(3), ids=["F2", "FL", "xF3"])
def test_massive_functions_reach_their_limits(current, function):
    """The two sides share no formula: one is tabulated, and the other follows from the matching."""
    settings = TheorySettings(order="NNLO", scheme="FONLL-C")
    evolution, x = toy.make_evolution(settings, 1e-3), np.array([1e-3, 0.05, 0.5])
    weights = np.outer(np.eye(3)[function], x**0)
    probe = Probe(settings, evolution.grid, DisProcess(current, "F2", -1), x, np.full(3, 5e5), weights)
    found, limit = (
        evolution.pull(evaluate(piece(probe, 3, 2.0), probe, evolution, 3), probe.q2, 3)
        @ toy.node_values(evolution.grid.x)[0]
        for piece in (massive, massless_limit)
    )
    np.testing.assert_allclose(found, limit, rtol=1e-3)


@pytest.mark.parametrize(
    ("order", "scheme", "changes"),
    [
        ("NLO", "FONLL-A", {"fonll_damping": False, "m_top": 173.0}),
        ("NNLO", "FONLL-C", {}),
        ("NNLO", "FONLL-C", {"renormalisation_scale": 2.0, "factorisation_scale": 0.5}),
    ],
)
def test_the_sum_tends_to_the_massless_result(order, scheme, changes):
    x, q2 = np.meshgrid([1e-3, 0.03, 0.4], [30.0, 5e5])
    data = toy.make_data(toy.INCLUSIVE, x.ravel(), q2.ravel(), y=0.6)
    general, massless = (
        toy.predict(toy.make_card(order=order, scheme=name, **changes), data) for name in (scheme, "ZM-VFNS")
    )
    low, high = np.abs(general / massless - 1).reshape(4, 2, 3).max(axis=(0, 2))
    assert high < 2e-4
    assert low > 5e-3


@pytest.mark.parametrize(("order", "scheme"), [("NLO", "FONLL-B"), ("NNLO", "FONLL-C")])
def test_damping_makes_predictions_continuous_at_a_threshold(order, scheme):
    data = toy.make_data([toy.INCLUSIVE[0], BOTTOM], 1e-3, 4.5**2 * np.array([1 - 1e-7, 1 + 1e-7]))
    inclusive, bottom = toy.predict(toy.make_card(order=order, scheme=scheme), data).reshape(2, 2)
    assert inclusive[1] == pytest.approx(inclusive[0], rel=1e-6)
    assert bottom[1] == pytest.approx(bottom[0], rel=1e-5)
    assert 1e-3 < bottom[0] < 1e-2


def test_damping_scales_the_resummed_part():
    """Between the two thresholds, F = massive + D × (the rest), with D = (1 - m²/Q²)² or 1."""
    x, q2 = np.array([1e-4, 0.01]), np.array([4.0, 12.0])
    data = toy.make_data([CHARM], x, q2)
    damped, undamped = (
        toy.predict(toy.make_card(scheme="FONLL-A", fonll_damping=on), data) for on in (True, False)
    )
    settings = TheorySettings(scheme="FONLL-A")
    evolution = toy.make_evolution(settings, 1e-4)
    probe = Probe(settings, evolution.grid, CHARM, x, q2, np.outer([1, 0, 0], x**0))
    rows = evaluate(massive(probe, 3, 1.43**2), probe, evolution, 3)
    fixed_order = evolution.pull(rows, q2, 3) @ toy.node_values(evolution.grid.x)[0]
    np.testing.assert_allclose(
        damped - fixed_order, (1 - 1.43**2 / q2) ** 2 * (undamped - fixed_order), rtol=1e-6
    )


def test_scale_dependence_is_of_higher_order():
    """With a small coupling, what is left of it shrinks with each order of the massive calculation."""
    data = toy.make_data([CHARM], [1e-3, 0.02], 3.0)
    changes = []
    for scheme in ("FONLL-A", "FONLL-B"):
        common = {"scheme": scheme, "alpha_s": 0.02, "m_charm": 2.0}
        varied = toy.make_card(**common, renormalisation_scale=2.0, factorisation_scale=1.5)
        changes.append(
            np.abs(toy.predict(varied, data) / toy.predict(toy.make_card(**common), data) - 1).max()
        )
    assert changes[1] < changes[0] / 8
