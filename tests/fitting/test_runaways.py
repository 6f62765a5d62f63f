"""A fit whose minimum has run away is not valid, and names the parameters."""

import json

import numpy as np
import pytest

from mcmcpdf import Posterior
from mcmcpdf.card import Card, load_card
from mcmcpdf.data import load_data
from mcmcpdf.fitting.minima import find_fit, local_fit
from tests.model.linear import linear_card
from tests.run.harness import run


def with_sea(folder, amplitude, **parameters):
    """The tiny card, whose data want a sea of amplitude 0.15, with an expression for that amplitude."""
    sea = {"B": -0.1, "C": 6.0}
    pdfs = {
        name: sea | {"A": f"({amplitude}) * {share}"}
        for name, share in (("ubar", 1), ("dbar", 1), ("s", 0.5))
    }
    return linear_card(folder, parameters.pop("Asea"), pdfs=pdfs, others=parameters | {"Cuv": {"start": 3.5}})


def runaways(posterior, fit):
    assert fit.valid != fit.runaway.any()
    return np.array(posterior.names)[fit.runaway].tolist()


@pytest.mark.parametrize(
    ("amplitude", "settings", "expected"),
    [
        pytest.param("0.16 + 1 / Asea", {"start": 10, "min": 1}, ["Asea"], id="falls for ever"),
        pytest.param("0.16 + 1 / Asea", {"start": 10, "min": 1, "max": 1e9}, ["Asea"], id="to no limit"),
        pytest.param("0.16 - 1 / Asea", {"start": -10, "min": -1e12, "max": -1}, ["Asea"], id="downwards"),
        pytest.param("0.16 + 1 / Asea", {"start": 10, "min": 1, "max": 500}, [], id="to a true bound"),
        pytest.param("0.15 + Asea / 1e6", {"start": 0}, [], id="a large error"),
        pytest.param("Asea / 1e6", {"start": 1}, [], id="a large value"),
    ],
)
def test_only_a_parameter_without_a_meaningful_minimum_is_named(tmp_path, amplitude, settings, expected):
    posterior = Posterior.from_card(with_sea(tmp_path, amplitude, Asea=settings))
    assert runaways(posterior, find_fit(posterior)) == expected


def test_the_command_exits_with_3_and_names_two_parameters_of_which_only_the_sum_counts(tmp_path):
    card = with_sea(tmp_path, "Asea + Other", Asea={"start": 0.1}, Other={"start": 0.1})
    job = run("fit", card)
    assert job.returncode == 3
    assert "has run away: Asea = " in job.stdout and ", Other = " in job.stdout
    job = run("fit", card, "--local", "--json")
    assert job.returncode == 3 and json.loads(job.stdout)["runaway"] == ["Asea", "Other"]


def test_an_amplitude_of_billions_that_makes_up_for_a_shrinking_term(shared):
    card = Card.model_validate(load_card(shared / "faults" / "runaway-fit.yaml").model_dump())
    posterior = Posterior.build(card, load_data(card.data))
    near = [0.175, 12.2, -2e9, 11.06, 0.672, 4.92, 16.8, 0.789, 3.89, 10.3, 20.3, 0.172, -0.172, 6.27]
    assert runaways(posterior, local_fit(posterior, np.array(near))) == ["Agp", "Bgp"]
    assert runaways(posterior, local_fit(posterior)) == []
