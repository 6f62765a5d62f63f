"""A compact basis that proves too coarse is chosen again."""

import json
import sys

import pytest

from tests.run.harness import run, tiny_card

COARSE = """
from mcmcpdf import Posterior, cli
from mcmcpdf.fitting import build as construction
from mcmcpdf.fitting import refinement
construction.BASIS_TOLERANCE = 0.3
import sys
posterior = Posterior.from_card(sys.argv[2])
assert refinement.basis_error(posterior, posterior.start[None]) > 1
cli.main()
"""


def test_fit_and_run_recover_from_a_coarse_basis(tmp_path):
    card = tiny_card(tmp_path, sampler={"chains": 16, "draws": 300, "block_size": 16}, replicas={"count": 0})
    coarse = {"program": [sys.executable, "-c", COARSE]}
    expected = json.loads(run("fit", card, "--json").stdout)["chi2"]
    assert json.loads(run("fit", card, "--json", **coarse).stdout)["chi2"] == pytest.approx(
        expected, abs=0.02
    )
    summary = json.loads(run("run", card, "-o", tmp_path / "run", "--json", **coarse).stdout)
    assert summary["converged"] and summary["basis_error"] < 0.05
    assert summary["fit"]["chi2"] == pytest.approx(expected, abs=0.02)
