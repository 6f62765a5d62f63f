"""Every kind of job that release 0.1.0 stored loads whole and resumes. tools/store_format_1.py made them."""

import json
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import mcmcpdf
from mcmcpdf import upgrade
from mcmcpdf.records import UnknownRecord, unpack
from mcmcpdf.store import open_result
from mcmcpdf.store.files import read_arrays
from tests.run.harness import messages, pieces_of, run

ARCHIVE = Path(__file__).parent / "format-1/jobs.tar.xz"


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """Each test changes only the folder of its own job."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder := tmp_path_factory.mktemp("released"))
    return folder


def expected(jobs, name):
    return json.loads((jobs / "expected.json").read_text())[name]


def resume(jobs, name, *more):
    job = run(*expected(jobs, name)["arguments"], "-o", name, "--json", *more, cwd=jobs)
    assert job.returncode in (0, 3), job.stderr
    return json.loads(job.stdout), job.stderr


@pytest.mark.parametrize("name", ["grids", "modes", "other-seed", "network"])
def test_a_result_gives_the_numbers_that_it_gave(jobs, name):
    result, then = mcmcpdf.load(jobs / name), expected(jobs, name)
    some, posterior = result.thinned(4), result.posterior
    np.testing.assert_array_equal(some.theta, then["theta"])
    np.testing.assert_allclose(some.xf(["g", "uv"], [0.01, 0.3], 100), then["pdfs"], rtol=1e-5)
    np.testing.assert_allclose(posterior.predictions(some.theta), then["predictions"], rtol=1e-7)
    np.testing.assert_allclose(posterior.log_density(some.theta), then["log_density"], atol=1e-4)
    assert list(result.verdict.messages) == then["messages"]


def test_the_fixtures_hold_every_record_and_only_warm_ups_are_not_read(jobs):
    structures, unread = [], set()
    for path in jobs.glob("*/result.h5"):
        with h5py.File(path, "r", driver="stdio", locking=False) as file, open_result(path) as result:
            structures += [group["structure"][()].tobytes() for group in file["records"].values()]
            assert all(result.record(name) is not None for name in file["records"])
    for path in jobs.glob("*/checkpoints/**/*.npz"):
        if "structure" in (arrays := read_arrays(path)):
            structures.append(arrays["structure"].tobytes())
            try:
                unpack(arrays)
            except UnknownRecord:
                unread.add(path.name)
    assert [name for name in upgrade.FORMAT_1_NAMES if f'"{name}"'.encode() not in b"".join(structures)] == []
    assert unread == {"warm-up.npz"}


@pytest.mark.parametrize("name", ["grids", "network"])
def test_a_finished_run_is_left_as_it_is(jobs, name):
    before = (jobs / name / "result.h5").read_bytes()
    printed, _ = resume(jobs, name)
    assert (jobs / name / "result.h5").read_bytes() == before
    assert printed["replicas"]["centre"] == expected(jobs, name)["printed"]["replicas"]["centre"]


def test_a_run_stopped_in_sampling_keeps_its_draws_and_its_defaults(jobs):
    first, second = pieces_of(folder := jobs / "stopped-in-sampling")
    kept = read_arrays(first)["posterior/Bg"]
    second.unlink()
    printed, log = resume(jobs, folder.name)
    assert "fit:" not in log and printed["chains"] == 256
    with open_result(folder) as result:
        draws = result.samples("Bg", uncut=True)
    np.testing.assert_array_equal(draws[:128], kept)
    assert draws[128:, 10:].mean() == pytest.approx(kept[:, 10:].mean(), abs=0.15 * kept.std())
    assert draws[128:, 10:].std() == pytest.approx(kept[:, 10:].std(), rel=0.1)


def test_a_run_with_grids_goes_on_from_its_fit(jobs):
    printed, log = resume(jobs, "stopped-before-warm-up")
    assert "fit:" not in log and printed["fit"]["chi2"] == expected(jobs, "grids")["printed"]["fit"]["chi2"]


def test_stopped_networks_are_trained(jobs):
    printed, _ = resume(jobs, "stopped-network")
    assert printed["replicas"]["centre"] == expected(jobs, "network")["printed"]["replicas"]["centre"]


def test_a_closure_test_is_extended(jobs):
    printed, log = resume(jobs, "closure", "--experiments", 2)
    assert "experiments: 2 experiments" in log and "truth:" not in log
    before, after = (
        each["calibration"]["ranks"]["Bg"] for each in (expected(jobs, "closure")["printed"], printed)
    )
    assert len(after) == 2 and after[:1] == before


def test_a_closure_test_knows_the_run_that_is_its_truth(jobs):
    refused = run(
        *expected(jobs, name := "stopped-closure")["arguments"], "-o", name, "--truth", "grids", cwd=jobs
    )
    assert "the content of truth changed" in messages(refused)[0]
    assert "experiments: 1 experiments" in resume(jobs, name)[1]


def test_evidence_is_read_and_completed(jobs):
    then = expected(jobs, "evidence")["printed"]["models"][0]["log_evidence"]
    assert resume(jobs, "evidence")[0]["models"][0]["log_evidence"] == then
    printed, log = resume(jobs, "stopped-evidence")
    assert "fit-1:" not in log and printed["models"][0]["log_evidence"] == pytest.approx(then, abs=0.1)


def test_runs_are_merged_again_into_their_old_folder(jobs):
    assert resume(jobs, "merged")[0]["chains"] == 4


def test_changed_data_are_still_noticed(jobs):
    (jobs / "changed.csv").write_text((jobs / "tiny.csv").read_text().replace("0.7322", "0.7323"))
    (jobs / "changed.yaml").write_text((jobs / "modes.yaml").read_text().replace("tiny.csv", "changed.csv"))
    refused = run("run", "changed.yaml", "-o", "modes", cwd=jobs)
    assert "different job: the content of data set changed changed (" in messages(refused)[0]
