import warnings

import numpy as np
import pytest

from mcmcpdf.analysis import Flaw, diagnose, estimate, judge, nearest_mode, quick_check, thermalisation_cut


@pytest.mark.parametrize("rho", [-0.7, 0.0, 0.9, 0.999])
@pytest.mark.parametrize("shape", [(4, 501), (64, 100), (2, 9)])
def test_r_hat_and_ess_match_arviz(ar1, rho, shape):
    samples = np.exp(ar1(rho, shape)).round(2)  # skewed, with ties
    with warnings.catch_warnings(action="ignore"):
        import arviz

        theirs = [arviz.rhat(samples, method=method) for method in ("rank", "split")]
        theirs += [arviz.ess(samples, method="bulk"), arviz.ess(samples, method="tail", prob=(0.05, 0.95))]
    ours = diagnose(samples)
    np.testing.assert_allclose(
        [ours.r_hat, ours.r_hat_classic, ours.ess_bulk, ours.ess_tail], theirs, rtol=1e-9
    )


def test_all_chains_are_cut_where_the_slowest_thermalises():
    density = np.tile([1.0, -1.0], (4, 50))
    density[1, :6] = density[2, :20] = density[3] = -50
    density[:3, 51::4] = 0
    found = thermalisation_cut(density)
    assert (found.cut, found.never) == (20, (3,))


def test_each_mode_has_its_own_median(ar1):
    theta = ar1(0.2, (8, 200))
    density = -(theta**2) / 2
    theta[:2] += 30
    density[:2] -= 10
    assert thermalisation_cut(density).never == (0, 1)
    modes = nearest_mode(theta[..., None], [np.zeros(1), np.full(1, 30)], [np.eye(1)] * 2)
    assert thermalisation_cut(density, modes).never == ()


def test_good_chains_pass_and_divergences_are_reported(ar1):
    verdict = judge({"a": estimate(ar1(0.2, (16, 500)))}, divergent=3)
    assert (verdict.converged, verdict.failed, verdict.draws_needed) == (True, (), None)
    assert "Divergent" in verdict.messages[-1]


def test_the_draws_asked_for_are_enough(ar1):
    samples = ar1(0.8, (256, 3000))
    verdict = quick_check({"slow": samples[:, :200], "fast": ar1(0, (256, 200))})
    assert verdict.failed == ("slow",)
    assert f"{verdict.draws_needed} draws" in verdict.messages[-1]
    assert quick_check({"slow": samples[:, : verdict.draws_needed]}).converged
    assert not quick_check({"slow": samples[:, : verdict.draws_needed // 2]}).converged


def test_a_stuck_chain_fails_but_a_long_run_of_rejections_does_not(ar1):
    samples = ar1(0, (256, 500))
    samples[7, 100:170] = 2.5
    assert quick_check({"a": samples}).converged
    samples[7, 200:] = 0.1
    verdict = quick_check({"a": samples})
    assert verdict.r_hat < 1.01
    assert verdict.failed == ("a",)
    assert "Chain 7 stood still" in verdict.messages[0]


def test_wandering_parameters_are_named(ar1):
    verdict = quick_check({"Bg": ar1(0, (32, 500)), "Agp": ar1(0, (32, 500)).cumsum(axis=1)})
    assert verdict.failed == ("Agp",)
    assert "wander in Agp" in verdict.messages[-1]
    assert "improper" in verdict.messages[-1]


def test_a_chain_that_never_thermalised_fails(ar1):
    verdict = quick_check({"a": ar1(0, (16, 500))}, never=(2, 5))
    assert not verdict.converged
    assert "Chains 2 and 5 never" in verdict.messages[0]


@pytest.mark.parametrize(("shape", "remedy"), [((1, 5000), "sampler.chains"), ((8, 2), "sampler.draws")])
def test_one_chain_or_too_few_draws_give_one_message(ar1, shape, remedy):
    verdict = judge({name: estimate(ar1(0, shape)) for name in "abc"})
    assert not verdict.converged
    (message,) = verdict.messages
    assert remedy in message


@pytest.mark.parametrize("value", [0.1, np.nan])
def test_constant_or_undefined_samples_never_pass(value):
    assert not judge({"a": estimate(np.full((4, 1000), value))}).converged


def test_a_flaw_fails_chains_that_mix_and_no_length_mends_it(ar1):
    flaws = [Flaw(("b",), "b runs away.")]
    verdict = quick_check({"a": ar1(0, (16, 500))}, flaws=flaws)
    assert (verdict.converged, verdict.failed, verdict.messages) == (False, ("b",), ("b runs away.",))
    verdict = quick_check({"a": ar1(0.8, (16, 200))}, flaws=flaws)
    assert (verdict.failed, verdict.draws_needed) == (("b", "a"), None)
    assert not any("needed" in message for message in verdict.messages)


def test_two_hundred_quantities_do_not_fail_by_chance_and_one_of_them_is_not_lost(ar1):
    found = {f"z{index}": diagnose(ar1(0.2, (64, 250))) for index in range(200)}
    assert judge(found).converged
    assert judge(found | {"z7": diagnose(ar1(0.7, (64, 250)))}).failed == ("z7",)
