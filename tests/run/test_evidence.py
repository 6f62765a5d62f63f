"""The `evidence` command."""

import json
import re

import numpy as np
import pytest

from tests.model.linear import linear_card
from tests.run.harness import messages, run, tiny_card

NARROW, WIDE = {"min": 0.1, "max": 0.2}, {"min": 0.0, "max": 1.0}


@pytest.mark.mpi
def test_a_run_against_a_card_on_any_ranks_and_resumed(tmp_path):
    t0 = {"likelihood": {"normalisation": "t0"}}
    narrow, wide = linear_card(tmp_path, NARROW, **t0), linear_card(tmp_path, WIDE, "wide.yaml", **t0)
    assert run("run", narrow, "-o", tmp_path / "run").returncode == 0
    arguments = ("evidence", tmp_path / "run", wide, "-o", tmp_path / "kept")
    parallel = run(*arguments, "--json", ranks=3)
    assert parallel.returncode == 0, parallel.stderr
    first, second = json.loads(parallel.stdout)["models"]
    assert first["log_bayes_factor"] == 0
    assert second["log_bayes_factor"] == pytest.approx(-np.log(10), abs=0.03)
    (saved,) = (tmp_path / "kept").glob("checkpoints/*/evidence-2.npz")
    saved.unlink()
    assert run(*arguments, "--json").stdout == parallel.stdout
    assert f"{second['log_evidence']:.1f}"[:-2] in run(*arguments).stdout
    refused = run("evidence", wide, "-o", tmp_path / "run", "--overwrite")
    assert refused.returncode == 2
    assert (tmp_path / "run/result.h5").exists()


def test_improper_priors_are_named(tmp_path):
    card = tiny_card(
        tmp_path, parameters={"Bg": {"start": 0, "min": -1, "max": 1}, "Cuv": {"start": 3, "min": 1}}
    )
    job = run("evidence", card)
    assert job.returncode == 2
    assert messages(job)[0].endswith("to Cuv, Asea.")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"data": {"cuts": {"x_max": 0.2}}}, "data differ.*tiny"),
        ({"likelihood": {"normalisation": "offset"}}, "likelihood.errors was fixed"),
    ],
)
def test_other_data_are_refused(tmp_path, changes, words):
    job = run("evidence", linear_card(tmp_path, WIDE), linear_card(tmp_path, WIDE, "other.yaml", **changes))
    assert job.returncode == 2
    assert re.search(words, messages(job)[0])
