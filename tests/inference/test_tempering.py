"""Tempering and the chains' jumps, on mixtures with known answers."""

from dataclasses import replace

import numpy as np
import pytest

from mcmcpdf.inference.mcmc.chains import run_chains
from mcmcpdf.inference.mcmc.hmc import Hmc
from mcmcpdf.inference.mcmc.modes import ModeSampler
from mcmcpdf.inference.smc.bridge import move
from mcmcpdf.inference.smc.reference import Reference
from mcmcpdf.inference.smc.tempering import Tempered, temper
from mcmcpdf.inference.transport.transport import MappedStudent, Transport
from mcmcpdf.inference.warm_up.tuning import warm_up
from tests.inference.mixtures import LOG_INTEGRAL, Mixture

seed = np.random.SeedSequence


def affine_hmc(centre, frame):
    return Hmc(Transport.affine(centre, frame), step=0.4, steps=5)


@pytest.fixture(scope="module", params=[(2, 0.0), (10, 0.3)], ids=["round", "bent"])
def learnt(request):
    """A mixture, and its sampler."""
    size, bend = request.param
    mixture = Mixture(size, [0.55, 0.35, 0.1], [0.2, 1.0, 0.5], bend)
    return mixture, warm_up(mixture.problem, mixture.modes, "hmc", seed(2), maps_only=True).in_maps


def test_weights_and_integral(learnt):
    mixture, sampler = learnt
    found = temper(mixture, Reference(sampler, mixture.prior), seed(3))
    assert found.precise
    assert found.weights == pytest.approx(mixture.weights, abs=0.02)
    assert found.log_integral == pytest.approx(LOG_INTEGRAL, abs=0.05)
    assert found.means[:, 0] == pytest.approx(mixture.centres[:, 0], abs=0.3)


def test_jumps_give_the_weights_even_from_wrong_masses(learnt):
    mixture, sampler = learnt
    sampler, generator = replace(sampler, log_masses=0.5 * np.arange(3)), np.random.default_rng(4)
    chains = run_chains(sampler, mixture, sampler.start(mixture, 384, generator), 250, generator)
    shares = mixture.shares(chains.theta[:, 50:].reshape(-1, chains.theta.shape[2]))
    assert shares == pytest.approx(mixture.weights, abs=0.02)


def poor_reference(mixture):
    """Displaced and too wide, with equal masses, so that it takes several temperatures."""
    pairs = zip(mixture.centres, mixture.frames, strict=True)
    return Reference(
        ModeSampler(
            tuple(affine_hmc(at + 2 * frame[:, 0], 2 * frame) for at, frame in pairs), 0 * mixture.weights
        ),
        mixture.prior,
    )


def test_errors_are_honest_from_a_poor_reference():
    mixture = Mixture(4, [0.7, 0.3], [0.8, 0.3])
    runs = [temper(mixture, poor_reference(mixture), seed(number)) for number in range(4)]
    assert min(run.temperatures for run in runs) >= 2
    pulls = [(run.log_integral - LOG_INTEGRAL) / run.log_integral_error for run in runs]
    pulls += [(run.weights[0] - 0.7) / run.weight_errors[0] for run in runs]
    assert 0.4 < np.sqrt(np.mean(np.square(pulls))) < 1.8


def test_the_order_of_the_tasks_does_not_matter():
    def backwards(function, tasks):
        return [function(task) for task in list(tasks)[::-1]][::-1]

    mixture = Mixture(2, [1.0], [0.5])
    first, second = (temper(mixture, poor_reference(mixture), seed(1), each) for each in (map, backwards))
    assert first.log_integral == second.log_integral


def test_moves_keep_a_tempered_density():
    """The moments to keep come from quadrature."""
    mixture, generator = Mixture(2, [1.0], [0.5]), np.random.default_rng(0)
    reference = poor_reference(mixture)
    grid = mixture.centres + np.stack(np.meshgrid(*[np.linspace(-4, 4, 300)] * 2), axis=-1).reshape(-1, 2)
    density = np.exp(0.7 * reference.log_density(grid) + 0.3 * mixture.log_density(grid))
    mean = np.average(grid, axis=0, weights=density)
    sd = np.sqrt(np.average((grid - mean) ** 2, axis=0, weights=density))
    theta = np.tile(mixture.centres, (8000, 1))
    with np.errstate(all="ignore"):
        for _ in range(6):
            theta = move(reference, mixture, 0.3, theta, generator)[0]
    assert (np.abs(theta.mean(axis=0) - mean) < 0.04 * sd).all()
    assert theta.std(axis=0) == pytest.approx(sd, rel=0.03)


def test_student_is_scipys():
    from scipy import stats

    mixture = Mixture(3, [1.0], [2.0])
    student = MappedStudent(affine_hmc(mixture.centres[0], mixture.frames[0]).transport)
    expected = stats.multivariate_t(*mixture.modes[0], df=student.in_z.degrees)
    theta = student.draw(5000, np.random.default_rng(0))
    assert student.log_density(theta) == pytest.approx(expected.logpdf(theta))
    radii = (student.transport.inverse(theta) ** 2).mean(axis=0)
    assert stats.kstest(radii, stats.f(3, student.in_z.degrees).cdf).pvalue > 0.01


def test_many_parameters_and_temperatures_are_not_trusted():
    def tempered(size, temperatures):
        return Tempered(
            0.0, 0.01, np.ones(1), np.zeros(1), np.zeros((1, size)), np.zeros((1, size)), 1, temperatures
        )

    assert tempered(57, 4).may_be_low
    assert not tempered(57, 1).may_be_low and not tempered(10, 4).may_be_low
