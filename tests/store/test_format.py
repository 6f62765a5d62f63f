"""What release 0.1.0 stored opens in every later one."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import mcmcpdf
from mcmcpdf.output.text.summary import summary_text
from tests.run.harness import run

STORED = Path(__file__).parent / "format-1"


def test_the_result_gives_its_pdfs_and_densities():
    result = mcmcpdf.load(STORED / "run")
    pdfs = result.xf(["g", "uv"], [0.01, 0.3], 100).mean(axis=0)
    np.testing.assert_allclose(pdfs, np.loadtxt(STORED / "mean-pdfs.txt"), rtol=1e-5)
    stored = result.stored.stat("lp").ravel()
    np.testing.assert_allclose(result.posterior.log_density(result.theta), stored, atol=1e-3)
    assert "5 of 5 fits converged" in summary_text(result.stored)


def test_the_checkpoints_are_continued(tmp_path):
    card = shutil.copytree(STORED, tmp_path / "copy") / "card.yaml"
    card.write_text(card.read_text().replace("draws: 50", "draws: 100"))
    job = run("run", card, "-o", card.parent / "run")
    assert job.returncode == 3 and "fit:" not in job.stderr, job.stderr
    before, after = (
        mcmcpdf.load(folder / "run").stored.theta(uncut=True) for folder in (STORED, card.parent)
    )
    assert after.shape == (4, 100, 3)
    np.testing.assert_array_equal(after[:, :50], before)


def test_a_later_format_is_refused(tmp_path):
    with h5py.File(shutil.copy(STORED / "run/result.h5", tmp_path), "r+") as file:
        file.attrs["format_version"] = 1000
    with pytest.raises(mcmcpdf.InputError, match="from a later mcmcpdf"):
        mcmcpdf.load(tmp_path)
