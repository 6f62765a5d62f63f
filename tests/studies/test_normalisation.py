"""The treatments of normalisation errors against closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcmcpdf import InputError, Posterior
from mcmcpdf.fitting.minima import find_fit
from mcmcpdf.fitting.replicas import fit_replicas
from mcmcpdf.studies.normalisation_bias import averages
from tests.model.linear import linear_card
from tests.run.harness import tiny_card

RIGHT = ("fitted", "offset", "t0")


def test_dagostinis_published_example():
    found = averages()
    for name, (value, error) in found.items():
        assert (round(value, 2), round(error, 2)) == ((8.23, 0.83) if name in RIGHT else (7.87, 0.81))


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.floats(1.02, 1.3), st.floats(0.02, 0.1), st.floats(0.02, 0.2))
def test_only_the_wrong_treatments_are_biased(ratio, error, normalisation):
    values, errors = np.array([1, ratio]), np.array([error, 1.5 * error])
    mean = np.average(values, weights=errors**-2.0)
    biased = mean / (1 + (normalisation * (ratio - 1)) ** 2 / (errors @ errors))
    for name, (value, _) in averages(values, errors, normalisation).items():
        assert value == pytest.approx(mean if name in RIGHT else biased, rel=1e-5)


def rewritten(card, header):
    table = card.with_name("tiny.csv")
    table.write_text(table.read_text().replace("stat,corr_norm", header))
    return card


@pytest.mark.parametrize("treatment", RIGHT)
def test_fixed_errors_give_the_plain_chi2(tmp_path, treatment):
    posterior = Posterior.from_card(
        tiny_card(tmp_path, likelihood={"errors": "fixed", "normalisation": treatment})
    )
    data, theory = posterior.data, posterior.predictions(posterior.start)[0]
    relative, weights = data.correlated_scaled[:, 0] / data.values, data.statistical**-2
    level = (weights @ data.values**2) / (weights @ data.values)
    best = posterior.predictions(find_fit(posterior).values)[0]
    shift = relative * {"fitted": theory, "offset": level, "t0": best}[treatment]
    residuals = data.values - theory
    expected = residuals @ np.linalg.solve(np.diag(1 / weights) + np.outer(shift, shift), residuals)
    assert posterior.chi2(posterior.start)[0] == pytest.approx(expected, rel=1e-5)


def test_t0_without_a_free_parameter(tmp_path):
    fixed = {"Bg": -0.1, "Cuv": 3.5, "Asea": 0.15}
    t0, fitted = (
        Posterior.from_card(tiny_card(tmp_path, parameters=fixed, likelihood={"normalisation": name}))
        for name in ("t0", "fitted")
    )
    assert t0.chi2(t0.start) == pytest.approx(fitted.chi2(t0.start), abs=1e-4)


@pytest.mark.parametrize("treatment", ["fluctuated", "fitted"])
def test_the_spread_of_replicas(tmp_path, treatment):
    """A linear fit maps the covariance of the replicas, which may leave out the normalisation."""
    options = {"replicas": {"count": 1000, "normalisation": treatment}, "likelihood": {"errors": "fixed"}}
    posterior = Posterior.from_card(linear_card(tmp_path, {}, **options))
    fit, data = find_fit(posterior), posterior.data
    best, moved = posterior.predictions([fit.values, fit.values + 0.001])
    shift, slope = best * data.correlated_scaled[:, 0] / data.values, (moved - best) / 0.001
    own = np.diag(data.statistical**2)
    weights = np.linalg.solve(own + np.outer(shift, shift), slope)
    variance = weights @ (own + (treatment == "fluctuated") * np.outer(shift, shift)) @ weights
    theta = np.vstack([fit_replicas(posterior, fit, block).theta for block in range(8)])
    assert theta.std() == pytest.approx(variance**0.5 / (weights @ slope), rel=0.05)


@pytest.mark.parametrize(
    ("changes", "header", "message"),
    [
        ({"likelihood": {"normalisation": "offset"}}, "stat,uncor", "offset would have no effect"),
        ({"likelihood": {"normalisation": "t0"}}, "stat,uncor", "t0 would have no effect"),
        ({"replicas": {"normalisation": "fitted"}}, "stat,uncor", "pure normalisation"),
        ({"replicas": {"normalisation": "fitted", "count": 0}}, "stat,corr_norm", "replicas.count is 0"),
    ],
)
def test_an_option_without_effect_is_refused(tmp_path, changes, header, message):
    with pytest.raises(InputError, match=message):
        Posterior.from_card(rewritten(tiny_card(tmp_path, **changes), header))
