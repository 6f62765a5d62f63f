import json

import pytest

import mcmcpdf
from tests.model.two_sets import network_card
from tests.run.harness import differences, messages, run


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")
    job = run("run", network_card(folder), "-o", folder / "run")
    assert job.returncode == 0, job.stderr
    assert "Mean of the networks" in job.stdout
    return folder / "run"


@pytest.mark.mpi
def test_an_extended_run_on_three_ranks_equals_a_serial_one(trained, tmp_path):
    for count in (4, 30):
        job = run("run", network_card(tmp_path, count), "-o", tmp_path / "run", ranks=3)
        assert job.returncode == 0, job.stderr
    assert not differences(trained, tmp_path / "run")


def test_the_other_commands_read_a_network_run(trained, tmp_path):
    assert json.loads(run("summary", trained, "--json").stdout)["replicas"]["count"] == 30
    assert len(json.loads(run("tension", trained, "--json").stdout)["sets"]) == 2
    for arguments in (["report"], ["compare"], ["export", "--name", "N", "-o", tmp_path]):
        job = run(*arguments, trained)
        assert job.returncode == 0, job.stderr
    ours, exported = (
        each.band("g", 0.01, 100.0) for each in (mcmcpdf.load(trained), mcmcpdf.LhapdfSet(tmp_path / "N"))
    )
    assert ours.lower < exported.centre < ours.upper


def test_runs_merge(trained, tmp_path):
    assert run("run", network_card(tmp_path, 5), "-o", tmp_path / "other", "--seed", 2).returncode == 0
    assert run("merge", trained, tmp_path / "other", "-o", tmp_path / "both").returncode == 0
    assert len(mcmcpdf.load(tmp_path / "both")) == 35


@pytest.mark.parametrize("command", ["fit", "predict"])
def test_commands_that_need_parameters_refuse(tmp_path, command):
    job = run(command, network_card(tmp_path))
    assert job.returncode == 2 and "use `mcmcpdf run`" in messages(job)[0]
