"""A run whose posterior has two mirror modes, and so needs the mixture."""

import pytest

from mcmcpdf.store import open_result
from tests.run.harness import differences, run, tiny_card


@pytest.mark.mpi
def test_mirror_modes_get_equal_weights_on_any_ranks_and_resumed(tmp_path):
    sea = {"A": "Asea * Asea", "B": -0.1, "C": 6.0}
    card = tiny_card(
        tmp_path,
        pdfs={"ubar": sea, "dbar": sea},
        parameters={"Asea": {"start": 0.4}},
        sampler={"chains": 32, "block_size": 16, "draws": 400},
        replicas={"count": 0},
    )
    card.write_text(card.read_text().replace("Asea / 2", "Asea * Asea / 2"))
    for ranks in (1, 3):
        job = run("run", card, "-o", tmp_path / str(ranks), ranks=ranks)
        assert job.returncode == 0, job.stderr
    assert differences(tmp_path / "1", tmp_path / "3") == []
    with open_result(tmp_path / "3") as result:
        assert (result.samples("Asea") > 0).mean() == pytest.approx(0.5, abs=0.02)
        assert result.estimates["Asea"].ess_bulk > 0.4 * 32 * 400
    (tmp_path / "3/result.h5").unlink()
    for piece in (tmp_path / "3").glob("checkpoints/*/chains/*.npz"):
        piece.unlink()
    assert "warm-up" not in run("run", card, "-o", tmp_path / "3").stderr
    assert differences(tmp_path / "1", tmp_path / "3") == []
