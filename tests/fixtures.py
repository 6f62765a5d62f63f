"""Posteriors and finished runs that tests in several folders share."""

from pathlib import Path

import numpy as np
import pytest

import mcmcpdf
from mcmcpdf.fitting.minima import find_fit
from tests.run.harness import run, tiny_card

CONFIGS = Path(__file__).parents[1] / "configs"


def _run_tiny(folder, code, **changes):
    job = run("run", tiny_card(folder / "input", **changes), "-o", folder / "run")
    assert job.returncode == code, job.stderr
    return folder / "run"


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A converged run with replicas."""
    return _run_tiny(
        tmp_path_factory.mktemp("converged"), 0, sampler={"chains": 32, "draws": 400, "block_size": 32}
    )


@pytest.fixture(scope="session")
def result(folder):
    return mcmcpdf.load(folder)


@pytest.fixture(scope="session")
def unconverged(tmp_path_factory):
    """A run that is too short, and has no replicas."""
    sampler = {"chains": 2, "draws": 20, "block_size": 2}
    return _run_tiny(tmp_path_factory.mktemp("short"), 3, sampler=sampler, replicas={"count": 0})


@pytest.fixture(scope="session")
def with_theory(result):
    def ensemble(count, **changes):
        """Some of the run's input PDFs, to be evolved with other settings."""
        card = result.card.model_copy(update={"theory": result.card.theory.model_copy(update=changes)})
        return mcmcpdf.Ensemble(
            mcmcpdf.Posterior(card, result.stored.data, result.stored.state), result.thinned(count).theta
        )

    return ensemble


@pytest.fixture(scope="session")
def free_coupling(tmp_path_factory):
    """Three parameter vectors that differ in α_s."""
    parameters = {"coupling": {"start": 0.118, "min": 0.11, "max": 0.126}}
    card = tiny_card(
        tmp_path_factory.mktemp("coupling"), theory={"alpha_s": "coupling"}, parameters=parameters
    )
    posterior = mcmcpdf.Posterior.from_card(card)
    return mcmcpdf.Ensemble(posterior, posterior.start + np.outer([-1, 0.2, 1], [0.01, 0.1, 0.01, 0.007]))


@pytest.fixture(scope="session")
def free_theory(tmp_path_factory):
    """Three parameter vectors that differ in α_s and the masses."""
    parameters = {
        "coupling": {"start": 0.118, "min": 0.114, "max": 0.122},
        "mc": {"start": 1.5, "min": 1.4, "max": 1.6},
    }
    theory = {"order": "NLO", "scheme": "FONLL-A", "alpha_s": "coupling", "m_charm": "mc"}
    posterior = mcmcpdf.Posterior.from_card(
        tiny_card(tmp_path_factory.mktemp("free"), theory=theory, parameters=parameters)
    )
    return mcmcpdf.Ensemble(
        posterior, posterior.start + np.outer([-1, 0.2, 1], [0.01, 0.1, 0.01, 0.002, 0.08])
    )


@pytest.fixture(scope="session")
def hera():
    return mcmcpdf.Posterior.from_card(CONFIGS / "hera.yaml")


@pytest.fixture(scope="session")
def hera_fit(hera):
    return find_fit(hera)
