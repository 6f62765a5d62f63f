"""The Gaussian process against the Matérn kernel's closed form, and what its prior promises."""

import numpy as np
import pytest
from scipy.integrate import simpson

from mcmcpdf.model.pdfs.gaussian_process import matern_log_scales, position
from mcmcpdf.studies.export.sum_rules import TOLERANCE
from tests.model.forms import card_of, parametrisation_at


def prior_draws(x, **settings):
    """x f (flavours, nodes, n) for the allowed draws of the prior."""
    parametrisation = parametrisation_at(card_of({"gaussian_process": settings}), x)
    values, terms, _ = parametrisation.evaluate(parametrisation.form.prior_examples().T)
    return values[..., terms.allowed()]


@pytest.mark.parametrize(("sigma", "length"), [(0.5, 3.0), (1.2, 1.8)])
def test_differences_have_the_variance_of_a_matern_process(sigma, length):
    """Differences, since the flavour's amplitude stands for the constant."""
    x = np.geomspace(1e-4, 0.2, 9)
    processes = parametrisation_at(card_of({"gaussian_process": True}), x).form.processes
    scales = np.exp(matern_log_scales(processes.frequencies, np.log([[[sigma], [length]]]))[0]).ravel()
    functions = processes.basis(x) * scales
    distance = np.sqrt(5) * np.abs(position(x[1:]) - position(x[0])) / length
    expected = 2 * sigma**2 * (1 - (1 + distance + distance**2 / 3) * np.exp(-distance))
    found = ((functions[1:] - functions[0]) ** 2).sum(axis=1)
    np.testing.assert_allclose(found, expected, atol=0.03 * sigma**2)


def test_flavours_are_positive_unless_allowed_either_sign():
    x = np.geomspace(1e-7, 0.95, 60)
    assert (prior_draws(x) > 0).all()
    is_ever_negative = (prior_draws(x, either_sign=["G", "dbar"]) < 0).any(axis=(1, 2))
    assert is_ever_negative.tolist() == [True, False, False, False, True, False, False]


def test_the_sum_rules_lie_within_an_exported_set():
    logarithm = np.linspace(-60, np.log(1e-7), 200)
    x = np.exp(logarithm)
    g, uv, dv, ubar, dbar, s, sbar = prior_draws(x)
    momentum = (g + uv + dv + 2 * (ubar + dbar) + s + sbar) * x[:, None]
    lost = np.abs(simpson([uv / 2, dv, s - sbar, momentum], x=logarithm, axis=1))
    assert np.quantile(lost, 0.95, axis=1).max() < TOLERANCE / 2
    # `export` lets a tail of members miss a number sum, but none the momentum.
    assert lost[-1].max() < TOLERANCE


def test_the_card_sets_each_prior():
    own = {"C": {"mean": 4, "sd": 0.5}, "length": {"median": 2, "sigma": 0.1}}
    settings = {"functions": 5, "amplitude": {"median": 0.3, "sigma": 0.2}, "g": own}
    card = card_of({"gaussian_process": settings}, likelihood={"offsets": True})
    bells = {name: entry.prior.bell[:2] for name, entry in card.sampled.items()}
    assert bells["C_g"] == (4, 0.5)
    assert bells["ln_length_g"] == pytest.approx((np.log(2), 0.1))
    assert bells["ln_sigma_g"] == bells["ln_sigma_sv"] == pytest.approx((np.log(0.3), 0.2))
    names, columns = list(bells), card.columns
    assert tuple(names[columns.named]) == card.free_names
    assert [name[0] for name in names[columns.coefficients]] == ["z"] * 35
    assert (names[columns.offsets], names[columns.scales]) == (["offset_1"], [])
