"""Jobs go on as release 0.1.0 started them."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from mcmcpdf import InputError
from mcmcpdf.card import load_card
from mcmcpdf.run.building import card_job
from mcmcpdf.run.former_defaults import as_started, read_as_started
from mcmcpdf.run.parallel.pool import SerialPool
from mcmcpdf.run.parallel.progress import Progress
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.store.folder import Folder
from mcmcpdf.store.job import Job

STORED = Path(__file__).parents[1] / "store/format-1"


def open_job(output, on_top=None):
    with ExitStack() as cleanup:
        session = Session(SerialPool(progress := Progress()), progress, cleanup)
        card, data = read_as_started(session, load_card(STORED / "nmc.yaml", on_top), output)
        session.use_folder(output, card_job("run", card, data)).begin()
    return data.sets[0].kinematics["x"]


def test_a_job_with_nmc_keeps_the_x_that_it_began_with(tmp_path, capsys):
    measured = open_job(tmp_path / "fresh")
    assert capsys.readouterr().err == ""
    (checkpoints := tmp_path / "old/checkpoints" / ("0" * 12)).mkdir(parents=True)
    (checkpoints / "job.json").write_text((STORED / "nmc-job.json").read_text())
    for _ in ("format 1", "as the first resumption left it"):
        labels = open_job(tmp_path / "old")
        assert len(set(labels)) < 20 < len(set(measured))
        assert capsys.readouterr().err.count("measured x") == 1
    with pytest.raises(InputError, match="different job"):
        open_job(tmp_path / "old", {"data": {"cuts": {"q2_min": 30}}})


def test_a_large_card_keeps_its_blocks_unless_it_gives_others(tmp_path):
    Folder(tmp_path, Job({"sampler.block_size": 128}, {"sampler.chains": 256}), overwrite=False).begin()
    card = {"data": {"sets": ["a.csv"]}, "pdfs": {"gaussian_process": True}}
    sampler = as_started(load_card(card), tmp_path).sampler
    assert (sampler.chains, sampler.block_size) == (256, 128)
    assert as_started(load_card(card, {"sampler": {"block_size": 8}}), tmp_path).sampler.block_size == 8
