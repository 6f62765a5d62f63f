import json

import numpy as np
import pytest

from mcmcpdf import Posterior, analysis
from mcmcpdf.fitting.minima import local_fit
from mcmcpdf.studies.checks.tails import far_tails, judge_tails
from tests.run.harness import HERE, run, tiny_card

FIXED = {"Bg": -0.1, "Cuv": 3.5, "Asea": 0.15}
FAR = np.geomspace(1, 1e5, 20_000)


def one_exponent(folder, flavour, plateau, **bounds):
    """The tiny card with only C of dv or dbar free, and errors for which χ² levels off at `plateau`."""
    amplitude, power, start = {"dv": ("sum_rule", 0.7, 4.5), "dbar": ("Asea", -0.1, 6.0)}[flavour]
    card = tiny_card(
        folder,
        pdfs={flavour: {"A": amplitude, "B": power, "C": "C"}},
        parameters=FIXED | {"C": {"start": start, **bounds}},
        likelihood={"errors": "fixed"},
        sampler={"chains": 32, "block_size": 32, "draws": 300},
        replicas={"count": 0},
    )
    posterior = Posterior.from_card(card)
    table = np.loadtxt(HERE / "tiny.csv", delimiter=",", skiprows=2)[:, :4]
    table[:, 2], far = posterior.predictions([[start], [1e9]])
    table[:, 3] *= np.linalg.norm((far - table[:, 2]) / table[:, 3]) / np.sqrt(plateau)
    np.savetxt(folder / "tiny.csv", table, delimiter=",", header="x,Q2,value,stat (abs)", comments="")
    return card


def tails_of(card):
    """With draws from the peak alone, as chains that never find the tail give."""
    posterior = Posterior.from_card(card)
    fit = local_fit(posterior)
    draws = np.random.default_rng(0).normal(fit.values, fit.errors, (8, 500))
    extremes = np.array([[draws.min(), draws.max()]])
    return posterior, far_tails(posterior, fit, {"C": analysis.estimate(draws)}, extremes, map)


def test_a_bounded_tail_adds_the_variance_that_quadrature_gives(tmp_path):
    posterior, (tail,) = tails_of(one_exponent(tmp_path, "dv", 30, max=5000))
    fit, values = local_fit(posterior), FAR[FAR < 5000]
    weights = np.exp(posterior.log_density(values[:, None])) * np.gradient(values)
    beyond = values > tail.values[0]
    exact = weights[beyond] @ ((values[beyond] - fit.values) / fit.errors) ** 2 / weights.sum()
    assert tail.variance() == pytest.approx(exact, rel=0.5)
    assert judge_tails([tail])[0][0].names == ("C",)


@pytest.mark.parametrize(
    ("flavour", "plateau", "bounds", "flaws", "notes"),
    [
        ("dv", 35, {}, 1, 0),
        ("dv", 35, {"max": 1e9}, 1, 0),
        ("dv", 35, {"prior": {"kind": "normal", "mean": 4, "sd": 1e6}}, 1, 0),
        ("dv", 35, {"max": 100}, 0, 0),
        ("dv", 35, {"prior": {"kind": "normal", "mean": 4, "sd": 10}}, 0, 0),
        ("dv", 70, {}, 0, 0),
        ("dbar", 15, {}, 1, 0),
        ("dbar", 30, {}, 0, 1),
        ("dbar", 30, {"max": 1e9}, 0, 1),
        ("dbar", 30, {"max": 5000}, 1, 0),
    ],
)
def test_which_plateaus_fail(tmp_path, flavour, plateau, bounds, flaws, notes):
    found = judge_tails(tails_of(one_exponent(tmp_path, flavour, plateau, **bounds))[1])
    assert (len(found[0]), len(found[1])) == (flaws, notes)


def test_an_improper_posterior_fails_its_checks_and_names_the_parameter(tmp_path):
    job = run("run", one_exponent(tmp_path / "card", "dv", 40), "-o", tmp_path / "out", "--json")
    summary = json.loads(job.stdout)
    assert (job.returncode, summary["failed"][0]) == (3, "C")
    assert "improper in C:" in summary["messages"][0]
