"""Every method against a linear model's closed form, and profiles against MINOS."""

import numpy as np
import pytest
from scipy import stats

from mcmcpdf import InputError, Posterior
from mcmcpdf.fitting.local import Descender, exact_objective
from mcmcpdf.fitting.minima import find_fit, fit_near
from mcmcpdf.fitting.replicas import fit_replicas
from mcmcpdf.inference.optimise.envelope import median_shortfall
from mcmcpdf.inference.optimise.hessian import eigenvectors
from mcmcpdf.inference.optimise.minuit import minuit
from mcmcpdf.studies.closure.short_chains import normal_tuning, short_chains
from mcmcpdf.studies.methods import intervals as methods
from mcmcpdf.studies.methods.profiles import profiles
from mcmcpdf.studies.quantities import Quantities
from tests.model.linear import linear_card

NAMES = ["Asea", "Astrange", "ubar(0.01,100)", "g(0.1,10)", "tiny[3]"]


@pytest.fixture(scope="module")
def linear(tmp_path_factory):
    """Two amplitudes, and the generalised least-squares centre and error of each of NAMES."""
    strange = {"s": {"A": "Astrange", "B": 0.3, "C": 6.0}}
    likelihood = {"errors": "fixed", "normalisation": "t0"}
    folder, others = tmp_path_factory.mktemp("linear"), {"Astrange": {"start": 0.1}}
    posterior = Posterior.from_card(
        linear_card(folder, {}, others=others, pdfs=strange, likelihood=likelihood)
    )
    quantities, data = Quantities(posterior, NAMES), posterior.data
    probes = posterior.start + 0.01 * np.vstack([np.zeros(2), np.eye(2)])
    theory, values = posterior.predictions(probes), quantities(probes)
    design, slopes = ((each[1:] - each[0]) / 0.01 for each in (theory, values))
    shift = posterior.state.t0 * data.correlated_scaled[:, 0] / data.values
    weighted = np.linalg.solve(np.diag(data.statistical**2) + np.outer(shift, shift), design.T)
    covariance = np.linalg.inv(design @ weighted)
    centre = values[0] + (data.values - theory[0]) @ weighted @ covariance @ slopes
    return (
        posterior,
        find_fit(posterior),
        quantities,
        centre,
        np.sqrt(np.diag(slopes.T @ covariance @ slopes)),
    )


def assert_ends(found, linear, tolerance, factor=1):
    *_, centre, errors = linear
    assert found.sound
    for sign, ends in zip((-1, 1), found.ends, strict=True):
        np.testing.assert_allclose(
            (ends - centre) / errors / methods.SIGMAS[:, None], sign * factor, atol=tolerance
        )


@pytest.mark.parametrize(
    ("method", "tolerance"),
    [("hessian", 0.003), ("asymmetric", 0.003), ("lagrange", 0.003), ("envelope", 0.003), ("gaussian", 0.08)],
)
def test_methods_from_the_fit_give_the_closed_form(linear, method, tolerance):
    """In two dimensions the envelope reaches the contour's maximum."""
    assert median_shortfall(2, methods.CONTOUR_POINTS) < 1.0001
    assert_ends(methods.from_fit(*linear[:3], 5.0, method), linear, tolerance)


def test_a_fixed_tolerance_scales_the_error(linear):
    assert_ends(methods.from_fit(*linear[:3], 5.0, "tolerance"), linear, 0.01, factor=5)


def test_the_dynamic_tolerance_of_a_single_set(linear):
    posterior, fit = linear[:2]
    points = stats.chi2(posterior.data.points)
    steps = methods.dynamic_steps(posterior, fit, 0.9)
    np.testing.assert_allclose(
        steps.tolerances**2, fit.chi2 * (points.ppf(0.9) / points.median() - 1), rtol=0.003
    )
    assert (steps.limits == 0).all()


def test_replicas_and_chains_give_the_closed_form(linear):
    posterior, fit, quantities = linear[:3]
    replicas = np.vstack([fit_replicas(posterior, fit, block).theta for block in range(16)])
    assert_ends(methods.of_samples(quantities(replicas)), linear, 0.07)
    draws, mixed = short_chains(posterior, fit, normal_tuning(posterior, fit))
    assert_ends(methods.of_samples(quantities(draws.reshape(-1, 2)), mixed), linear, 0.1)


def test_profiles_agree_with_minos(hera, hera_fit):
    posterior, names = hera.changed(centre=hera_fit.values), ["ADbar", "CDbar"]
    found = profiles(posterior, hera_fit, Quantities(posterior, names), np.array([-1.0, 1]))
    session = minuit(exact_objective(posterior), hera_fit.values, hera.lower, hera.upper, hera_fit.errors)
    columns = [hera.names.index(name) for name in names]
    errors = session.migrad().minos(*columns).merrors.values()
    expected = [(each.lower, each.upper) for each in errors]
    np.testing.assert_allclose(found.ends - np.array(session.values)[columns, None], expected, rtol=0.01)


def test_the_quick_fit_has_the_curvature_of_the_profiles(hera, hera_fit):
    fit = fit_near(Descender(hera, hera_fit.values), hera_fit.values[None])
    ends = profiles(hera, fit, Quantities(hera, hera.names), np.array([-0.3, 0.3])).ends
    np.testing.assert_allclose(np.diff(ends)[:, 0] / 0.6, fit.errors, rtol=0.02)


def test_the_sets_share_out_the_whole_chi2(hera, hera_fit):
    theta = hera_fit.values + eigenvectors(hera_fit.covariance)[:3]
    logarithms = hera.chi2_parts(theta).logarithms.sum(axis=1)
    np.testing.assert_allclose(
        methods.set_chi2(hera)(theta).sum(axis=1) + logarithms, hera.chi2(theta), atol=1e-3
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Bg", "not a free parameter"),
        ("tiny[24]", "from 0 to 23"),
        ("other[0]", "no data set"),
        ("gluon(0.1,10)", "unknown flavour"),
        ("g(2,10)", "x must lie"),
    ],
)
def test_unknown_quantities_are_refused(linear, name, message):
    with pytest.raises(InputError, match=message):
        Quantities(linear[0], [name])
