import json

import pytest

from tests.run.harness import messages, run, tiny_card

QUICK = ("--methods", "hessian,replicas,posterior,calibration", "--fault", "tiny:scale=1.01", "--json")


@pytest.mark.mpi
def test_extended_under_mpi_equals_a_serial_study(tmp_path):
    card, extended = tiny_card(tmp_path), tmp_path / "extended"
    serial = run("closure", card, "-o", tmp_path / "serial", "--experiments", 3, *QUICK)
    assert serial.returncode == 0, serial.stderr
    text = run("closure", card, "-o", extended, "--experiments", 1, *QUICK[:-1])
    assert "binomial errors" in text.stdout and "Fault: tiny:scale=1.01" in text.stdout, text.stderr
    resumed = run("closure", card, "-o", extended, "--experiments", 3, *QUICK, ranks=3)
    assert resumed.stdout == serial.stdout, resumed.stderr
    figures = json.loads((extended / "closure.json").read_text())
    assert figures == json.loads(serial.stdout) and len(figures["calibration"]["ranks"]["Bg"]) == 3
    assert (extended / "closure-coverage.pdf").exists() and (extended / "closure-ranks.csv").exists()
    changed = run("closure", card, "-o", extended, "--experiments", 3, *QUICK, "--truth", "start")
    assert changed.returncode == 2 and "truth was fit" in changed.stderr


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--fault", "tiny=2", "SET:scale"),
        ("--fault", "other:scale=2", "no data set"),
        ("--truth", "best", "neither"),
    ],
)
def test_bad_options_leave_no_folder(tmp_path, option, value, message):
    job = run("closure", tiny_card(tmp_path), "-o", tmp_path / "out", option, value)
    assert job.returncode == 2 and message in messages(job)[0]
    assert not (tmp_path / "out").exists()
