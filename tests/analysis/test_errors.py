import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.analysis import estimate, gamma_method, jackknife_error, scan_bins
from mcmcpdf.records import pack, unpack


@pytest.mark.parametrize("rho", [-0.9, -0.5, 0.0, 0.5, 0.9])
def test_tau_and_errors_match_the_closed_forms_of_ar1(ar1, rho):
    tau = (1 + rho) / (1 - rho) / 2
    runs = [gamma_method(chains) for chains in ar1(rho, (100 * 32, 1000)).reshape(100, 32, 1000)]
    taus, tau_errors, errors = np.array([[run.tau, run.tau_error, run.error] for run in runs]).T
    assert taus.mean() == pytest.approx(tau, rel=0.04)
    assert errors.mean() == pytest.approx(np.sqrt(2 * tau / 32000), rel=0.03)
    assert tau_errors.mean() == pytest.approx(taus.std(), rel=0.3)


def test_a_weak_slow_mode_under_an_antithetic_one_is_counted(ar1):
    samples = np.sqrt(0.97) * ar1(-0.4, (256, 2000)) + np.sqrt(0.03) * ar1(0.97, (256, 2000), seed=1)
    assert gamma_method(samples).tau == pytest.approx(0.97 * 0.6 / 2.8 + 0.03 * 1.97 / 0.06, rel=0.1)


@pytest.mark.parametrize("rho", [0.3, 0.9])
def test_gamma_method_matches_pyerrors(ar1, rho):
    with warnings.catch_warnings(action="ignore"):
        import pyerrors
    samples = ar1(rho, (4, 20000))
    theirs = pyerrors.Obs(list(samples), [f"run|r{chain}" for chain in range(4)])
    theirs.gamma_method()
    ours = gamma_method(samples)
    assert ours.error == pytest.approx(theirs.dvalue, rel=0.01)
    assert ours.tau == pytest.approx(theirs.e_tauint["run"], rel=0.02)
    assert ours.tau_error == pytest.approx(theirs.e_dtauint["run"], rel=0.15)


@pytest.mark.parametrize("rho", [-0.6, 0.8])
def test_bin_scan_runs_from_the_naive_error_to_the_true_one(ar1, rho):
    samples = ar1(rho, (256, 1000))
    scan = scan_bins(samples)
    assert scan.errors[0] == pytest.approx(samples.std(ddof=1) / np.sqrt(samples.size))
    assert abs(scan.errors[-1] - np.sqrt((1 + rho) / (1 - rho) / samples.size)) < 3 * scan.error_errors[-1]


def test_jackknife_of_a_ratio_of_means_matches_error_propagation():
    samples = np.random.default_rng(0).normal([10, 5], 1, (400, 50, 2))
    error = jackknife_error(samples, function=lambda means: means[:, 0] / means[:, 1])
    assert error == pytest.approx(2 * np.hypot(1 / 10, 1 / 5) / np.sqrt(20000), rel=0.1)


@pytest.mark.parametrize("rho", [-0.6, 0.6])
def test_quoted_errors_match_the_scatter_of_repeated_runs(ar1, rho):
    runs = [estimate(chains) for chains in ar1(rho, (100 * 32, 250)).reshape(100, 32, 250)]
    for name, truth in {"mean": 0, "sd": 1, "mode": 0}.items():
        scatter = np.sqrt(np.mean([(getattr(run, name) - truth) ** 2 for run in runs]))
        quoted = np.median([getattr(run, f"{name}_error") for run in runs])
        assert quoted == pytest.approx(scatter, rel=0.25), name


@given(st.integers(1, 5), st.integers(1, 40), st.floats(-100, 100), st.floats(0.01, 100))
def test_estimates_follow_shift_and_scale_and_can_be_stored(ar1, chains, draws, shift, scale):
    samples = ar1(0.3, (chains, draws))
    plain, moved = estimate(samples), unpack(pack(estimate(shift + scale * samples)))
    np.testing.assert_allclose(
        [moved.mean, moved.sd, moved.mean_error, moved.tau, moved.ess_bulk, moved.quantiles[0.5]],
        [
            shift + scale * plain.mean,
            scale * plain.sd,
            scale * plain.mean_error,
            plain.tau,
            plain.ess_bulk,
            shift + scale * plain.quantiles[0.5],
        ],
        rtol=1e-6,
        atol=1e-9,
    )
