import json

import numpy as np
import pytest

import mcmcpdf
from mcmcpdf.card import load_card
from mcmcpdf.card.flavours import DEFAULT_FLAVOURS as FLAVOURS
from mcmcpdf.data import Data, load_data
from mcmcpdf.fitting.minima import local_fit
from mcmcpdf.fitting.replicas import fit_centre
from mcmcpdf.output.report.subject import Subject
from mcmcpdf.output.report.tension import tension
from mcmcpdf.studies.linearised import Directions, linearise
from mcmcpdf.studies.tension import X, find_tension
from tests.model.linear import normal
from tests.model.two_sets import split_card
from tests.run.harness import run

FACTORS = (1, 1, 1.1)
SAMPLER = {"chains": 32, "draws": 400, "block_size": 32}


@pytest.fixture(scope="module")
def strained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strained")
    job = run("run", split_card(folder, FACTORS, sampler=SAMPLER), "-o", folder / "run")
    assert job.returncode == 0, job.stderr
    assert "too poor for its errors to be believed" in job.stdout and "offsets: true" in job.stdout
    return folder / "run"


def test_the_command_and_the_report_name_the_scaled_set(strained):
    found = json.loads(run("tension", strained, "--json", "--tolerance", 2).stdout)
    assert found["suspects"] == [{"name": "set2", "kind": "normalisation", "option": "offsets"}]
    assert found["sets"][2]["left_out"]["offset"] == pytest.approx(0.1, abs=0.02)
    assert min(found["sets"], key=lambda each: each["p_value"])["name"] == "set2"
    assert "set2" in found["pairs"][0]["sets"]
    errors = found["errors"]["Bg"]
    assert errors["scale_factor"] == pytest.approx(errors["hessian"] * np.sqrt(found["fit"]["chi2"] / 21))
    assert errors["tolerance"] == 2 * errors["hessian"]
    assert tension(Subject("run", mcmcpdf.load(strained)))[0].startswith("set2 lies +")


def test_the_linear_moves_match_a_real_fit_without_the_set(strained):
    result = mcmcpdf.load(strained)
    smaller = mcmcpdf.Posterior.build(result.card, Data(result.posterior.data.sets[:2]))
    fits = [fit_centre(each, result.fit) for each in (result.posterior, smaller)]
    before, after = mcmcpdf.Ensemble(result.posterior, np.array(fits)).xf(FLAVOURS, X, 10)
    expected = (after - before) / result.xf(FLAVOURS, X, 10).std(axis=0)
    assert np.abs(expected).max() > 1.5
    assert np.median(np.abs(find_tension(result).removals[2].shifts - expected)) < 0.25


def test_the_summary_shows_what_the_likelihood_allowed_for(tmp_path):
    card = split_card(tmp_path, FACTORS, sampler=SAMPLER | {"draws": 50}, likelihood={"offsets": True})
    job = run("run", card, "-o", tmp_path / "run")
    assert job.returncode in (0, 3), job.stderr
    assert "offset of the data" in job.stdout and "too poor" not in job.stdout
    median, lower, upper = json.loads(run("summary", tmp_path / "run", "--json").stdout)["sets"][2]["offset"]
    assert 0.05 < lower < median < upper < 0.13
    assert "This run allows for that" in run("tension", tmp_path / "run").stdout


def test_the_left_out_chi2_is_the_rise_of_the_real_minimum_under_priors_too(tmp_path):
    """In a linear fit whose prior pulls against the data, with errors of a set's own and shared ones."""
    card = split_card(tmp_path, FACTORS, likelihood={"errors": "fixed", "normalisation": "offset"})
    table = tmp_path / "set1.csv"
    table.write_text(table.read_text().replace("corr_norm", "corr_own"))
    amplitude = {"start": 0.15} | normal(0.16, 0.003)
    card = load_card(card, on_top={"parameters": {"Bg": -0.1, "Cuv": 3.5, "Asea": amplitude}})
    sets = load_data(card.data).sets
    whole, rest = (mcmcpdf.Posterior.build(card, Data(each)) for each in (sets, sets[:2]))
    fit = local_fit(whole)
    rise = whole.objective(fit.values)[0][0] - rest.objective(local_fit(rest).values)[0][0]
    assert linearise(whole, Directions.of_fit(whole, fit)).test(2).chi2 == pytest.approx(rise, rel=2e-3)
