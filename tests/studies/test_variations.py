"""A card's variations, and runs that vary another, on the tiny card."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest

import mcmcpdf
from mcmcpdf.analysis import Interval
from mcmcpdf.card import load_card
from mcmcpdf.data import load_data
from mcmcpdf.fitting.minima import local_fit
from mcmcpdf.output.report.contents import figure
from mcmcpdf.output.text.variations import variation_table
from mcmcpdf.studies.variations.bands import budget, of_fits, stored_variations
from mcmcpdf.studies.variations.fits import fit_variation, requests
from mcmcpdf.studies.variations.runs import variations_of
from tests.run.harness import run, tiny_card

CHANGES = {
    "light": {"theory": {"m_charm": 1.4}},
    "heavy": {"theory": {"m_charm": 1.7}},
    "cut": {"data": {"cuts": {"x_min": 0.002}}},
    "form": {"pdfs": {"uv": {"D": "Duv"}}, "parameters": {"Duv": {"start": 0.0}}},
    "start": {"theory": {"q0_squared": 1.6}},
    "order": {"theory": {"order": "NLO"}},
}
# Cuv = 3 + t² has a minimum at each sign of t.
TWO_MINIMA = {"pdfs": {"uv": {"A": "sum_rule", "B": 0.7, "C": "3 + t * t"}}}


def fitted(path):
    """As much of a run as a variation needs."""
    posterior = mcmcpdf.Posterior.from_card(path)
    stored = SimpleNamespace(record=lambda name: None)
    return SimpleNamespace(posterior=posterior, card=posterior.card, fit=local_fit(posterior), stored=stored)


def own_variations(central):
    posterior = central.posterior
    fits = [fit_variation(posterior, central.fit, each) for each in requests(central.card, posterior.data)]
    return of_fits(central.card, central.fit, fits)


def errors(central, variations, name):
    return budget(central.card, variations, [name], Interval(*np.array([[0], [-0.01], [0.02]]))).errors


def test_each_variation_is_the_fit_of_its_card_and_they_combine_by_kind(tmp_path):
    central = fitted(tiny_card(tmp_path, variations=CHANGES))
    variations = own_variations(central)
    assert [each.kind for each in variations.values()] == ["model"] * 3 + ["parametrisation"] * 2 + ["theory"]
    assert variations["form"].settings == ("parameters.Duv", "pdfs.uv.0.D")
    gluons = []
    for card in (central.card, *central.card.variations.values()):
        posterior = mcmcpdf.Posterior.build(card, load_data(card.data))
        gluons.append(mcmcpdf.Ensemble(posterior, local_fit(posterior).values).xf("g", 0.01, 10)[0])
    found = errors(central, variations, "g(0.01,10)")
    for side, (sign, own) in enumerate([(-1, 0.01), (1, 0.02)]):
        light, heavy, cut, form, start, order = np.maximum(sign * (gluons[1:] - gluons[0]), 0)
        expected = [own, np.hypot(max(light, heavy), cut), max(form, start), order]
        assert [each[side, 0] for each in found.values()] == pytest.approx(
            [*expected, np.linalg.norm(expected)], abs=2e-3
        )


def test_a_jump_is_named_and_kept_out_of_the_band(tmp_path):
    changes = {"across": {"parameters": {"t": {"start": -1.0, "max": -0.01}}}, "heavy": CHANGES["heavy"]}
    parameters = {"Cuv": 3.5, "t": {"start": 1.0}}
    central = fitted(tiny_card(tmp_path, parameters=parameters, variations=changes, **TWO_MINIMA))
    variations = own_variations(central)
    assert (
        "across stays out of the bands: it jumps to another minimum, where t is -"
        in variation_table(variations)[1]
    )
    assert not variations["heavy"].fault and errors(central, variations, "t")["model"].max() < 0.05


def test_a_run_that_chose_another_minimum_enters_by_the_central_ones_continuation(tmp_path):
    central, other = (
        fitted(tiny_card(tmp_path, parameters={"Cuv": 3.5, "t": {"start": start}}, **TWO_MINIMA, **change))
        for start, change in ((1.0, {}), (-1.0, CHANGES["heavy"]))
    )
    variations = variations_of(central, {"other": other})
    assert "its run jumped to another minimum" in variation_table(variations)[1]
    shift = abs(-other.fit.values[-1] - central.fit.values[-1])
    assert errors(central, variations, "t")["model"].max() == pytest.approx(shift, abs=2e-3)
    with pytest.raises(mcmcpdf.InputError, match="varies nothing"):
        variations_of(central, {"same": central})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 5}, "it leaves the data, the theory, the PDFs and the priors as they are"),
        ({"data": {"cuts": {"q2_min": 1e7}}}, "cuts"),
        ({"pdfs": {"network": {}}, "sampler": None}, "no network"),
    ],
)
def test_a_faulty_variation_is_refused_by_name_before_any_fit(tmp_path, change, message):
    card = load_card(tiny_card(tmp_path, variations={"odd": change}))
    with pytest.raises(mcmcpdf.InputError, match=f"variations.odd: .*{message}"):
        requests(card, load_data(card.data))


def test_run_adds_variations_to_a_finished_run_and_agrees_with_fit(unconverged, tmp_path):
    shutil.copytree(unconverged, tmp_path / "run")
    settings = {"sampler": {"chains": 2, "draws": 20, "block_size": 2}, "replicas": {"count": 0}}
    card = tiny_card(tmp_path, variations={name: CHANGES[name] for name in ("cut", "form")}, **settings)
    ran, fit = (
        json.loads(run(*each, "--json").stdout)
        for each in (("run", card, "-o", tmp_path / "run"), ("fit", card))
    )
    assert ran["variations"] == fit["variations"] and ran["variations"]["cut"]["points"] < 24
    assert list(fit["bands"]["Bg"]) == ["centre", "experimental", "model", "parametrisation", "total"]
    result = mcmcpdf.load(tmp_path / "run")
    np.testing.assert_array_equal(result.theta, mcmcpdf.load(unconverged).theta)
    assert list(stored_variations(result.stored)) == list(variations_of(result, {})) == ["cut", "form"]
    legend = [text.get_text() for text in figure(result, "variations-ratio").legends[0].get_texts()]
    assert legend[:3] == ["experimental", "and model", "and parametrisation"]
