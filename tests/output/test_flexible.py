"""A Gaussian process is told by its PDFs."""

import numpy as np
import pytest

from mcmcpdf import Ensemble, Posterior
from mcmcpdf.card import load_card
from mcmcpdf.data import load_data
from mcmcpdf.fitting.minima import local_fit
from mcmcpdf.output.text.fit import fit_json, fit_text
from mcmcpdf.output.text.priors import reach_notes
from mcmcpdf.studies.headline import headline
from mcmcpdf.studies.pdf_bands import PdfPoints
from mcmcpdf.studies.prior_reach import PriorReach, prior_reach
from tests.run.harness import HERE


@pytest.fixture(scope="module")
def process():
    card = load_card(HERE / "tiny.yaml", on_top={"pdfs": {"gaussian_process": {"functions": 6}}})
    posterior = Posterior.build(card, load_data(card.data))
    return posterior, local_fit(posterior)


def test_fit_speaks_of_pdfs_and_not_of_coefficients(process):
    posterior, fit = process
    text, found = fit_text(posterior, fit), fit_json(posterior, fit)
    assert not [name for name in posterior.names if name in text] and len(text.splitlines()) < 30
    assert "\nsbar " in text and f"of the {len(posterior.names)} directions" in text
    assert found["pdfs"]["g(0.01,10)"]["centre"] == pytest.approx(
        Ensemble(posterior, fit.values).xf("g", 0.01, 10)[0]
    )
    # F₂ of the proton at 24 points fixes a few directions, and cannot tell s from the other sea quarks.
    assert 2 <= found["prior_reach"]["fixed_directions"] <= 12
    assert found["prior_reach"]["regions"]["s"] == [(1e-5, 0.8)]
    # Its rise with Q² measures the gluon, within the range of the data.
    below, above = found["prior_reach"]["regions"]["g"]
    assert below[1] < 0.003 and above[0] > 0.01


def test_figures_show_an_independent_sbar_and_pdf_values(process, result):
    posterior, fit = process
    assert {"sbar", "sv"} == set(PdfPoints.for_figures(posterior, 10).flavours) - set(
        PdfPoints.for_figures(result.posterior, 10).flavours
    )
    assert headline(posterior, fit.values, 10).names[:2] == ("g(0.001,10)", "g(0.01,10)")
    assert headline(result.posterior, result.fit.values, 10).names == ("Bg", "Cuv", "Asea")
    assert prior_reach(result, 10) is None


def test_the_regions_are_put_into_words():
    shares = np.array([[1, 1, 0, 0, 1], [0, 1, 1, 0, 0], [0, 0, 0, 0, 0], [1, 1, 1, 1, 1]])
    points = PdfPoints(("g", "uv", "dv", "s"), np.array([1e-3, 0.01, 0.1, 0.3, 0.7]), 10.0)
    words = reach_notes(PriorReach(50, 20, points, shares))[1]
    assert words.endswith("error of g at x ≤ 0.01 and x ≥ 0.7; uv at 0.01 ≤ x ≤ 0.1; s at all x.")
