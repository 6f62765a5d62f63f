"""`sample`, `fit` and `predict` against their commands."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
import pytest
import yaml
from threadpoolctl import threadpool_info, threadpool_limits

import mcmcpdf
from mcmcpdf import InputError
from mcmcpdf.card import load_card
from mcmcpdf.cli.options import json_text
from mcmcpdf.run.parallel.failures import Stopped, WorkerError
from mcmcpdf.run.parallel.session import local_session
from mcmcpdf.run.parallel.stopping import request_stop
from tests.published.commands import call
from tests.run.harness import HERE

TINY = HERE / "tiny.yaml"
SCRIPT = """
import sys, mcmcpdf
print("started")
mcmcpdf.sample(sys.argv[1], sys.argv[2], cores=2)
"""


@pytest.fixture
def keys(monkeypatch):
    """The tiny card as a dict, whose paths start at the working directory."""
    monkeypatch.chdir(HERE)
    return yaml.safe_load(TINY.read_text())


@pytest.fixture(scope="module")
def result(reference):
    return mcmcpdf.load(reference)


def assert_same_run(one, other):
    np.testing.assert_array_equal(one.theta, other.theta)
    np.testing.assert_array_equal(one.replicas.theta, other.replicas.theta)


def test_a_dict_gives_the_commands_samples_and_summary(keys, result, tmp_path, capsys):
    run = mcmcpdf.sample(keys, tmp_path)
    assert "sampling: " in capsys.readouterr().err
    assert keys == yaml.safe_load(TINY.read_text())
    assert isinstance(run, mcmcpdf.Result)
    assert_same_run(run, result)
    assert f"{run!r}\n" == call("summary", tmp_path)
    assert json.loads(json_text(run.to_dict())) == call("summary", tmp_path, "--json")

    longer = mcmcpdf.sample({"extends": TINY, "sampler": {"draws": 300}}, tmp_path)
    assert len(longer) > len(run)
    assert repr(run) == repr(result) != repr(longer)


def test_a_script_without_a_main_guard_gets_the_same_samples_from_two_cores(result, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    job = subprocess.run(
        [sys.executable, tmp_path / "script.py", TINY, tmp_path / "run"], capture_output=True, text=True
    )
    assert (job.returncode, job.stdout) == (0, "started\n"), job.stderr
    assert_same_run(mcmcpdf.load(tmp_path / "run"), result)


@pytest.mark.parametrize(
    ("function", "options", "flags"),
    [("fit", {}, []), ("fit", {"local": True}, ["--local"]), ("predict", {}, [])],
)
def test_results_are_the_commands(keys, function, options, flags):
    found = getattr(mcmcpdf, function)(keys, **options)
    assert f"{found}\n" == call(function, TINY, *flags)
    as_json = call(function, TINY, *flags, "--json")
    assert json.loads(json_text(found.to_dict())) == as_json
    assert found.chi2 == as_json["chi2"]


def test_a_fit_gives_pdfs_and_errors(result):
    found = mcmcpdf.fit(TINY)
    np.testing.assert_array_equal(found.best_fit.xf("g", 0.1, 10), result.best_fit.xf("g", 0.1, 10))
    np.testing.assert_allclose(np.diag(found.covariance), found.errors**2)


def test_names_stay_text_in_a_notebook(keys):
    keys["data"]["sets"][0]["name"] = "<b>&"
    page = mcmcpdf.predict(keys)._repr_html_()
    assert "&lt;b&gt;&amp;" in page
    assert "<b>" not in page


def test_the_predictive_check_prints_as_a_table(result):
    check = mcmcpdf.predictive_check(result)
    rows = [line.rsplit(maxsplit=1) for line in repr(check).splitlines()[3:]]
    expected = check.sets | {"all data": check.p_value}
    assert {name: float(value) for name, value in rows} == pytest.approx(expected, rel=0.01)


def test_the_callers_signals_threads_and_environment_are_kept(keys):
    def settings():
        handlers = [signal.getsignal(number) for number in signal.Signals]
        return handlers, [each["num_threads"] for each in threadpool_info()], dict(os.environ)

    mcmcpdf.predict(keys)  # loads the libraries
    with threadpool_limits(2):
        before = settings()
        mcmcpdf.predict(keys).to_dict()
        with pytest.raises(InputError):
            mcmcpdf.predict(keys | {"seed": "none"})
        assert settings() == before


def test_calls_work_outside_the_main_thread(keys):
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(mcmcpdf.predict, keys).result().chi2 == mcmcpdf.predict(keys).chi2


def test_a_stop_ends_one_call_only(keys):
    with pytest.raises(Stopped), local_session(1) as session, session.phase("any") as map:
        request_stop("another job")
        map(abs, [1])
    assert mcmcpdf.predict(keys).chi2 > 0


@pytest.mark.parametrize(
    ("function", "kind", "message"),
    [
        (load_card, InputError, "absent.yaml"),
        (float, WorkerError, "a worker: ValueError"),
        (partial(sys.exit), WorkerError, "a worker ended with code 1"),
    ],
)
def test_a_workers_failure_arrives_and_leaves_no_process(function, kind, message):
    before = set(psutil.Process().children())
    with pytest.raises(kind, match=message), local_session(2) as session, session.phase("any") as map:
        map(function, ["absent.yaml"])
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cores": 0}, "cores should"),
        ({"cores": "many"}, "cores should"),
        ({"seed": -1}, "seed should"),
        ({"target_ess": np.nan}, "target_ess should"),
        ({"card": [1]}, "a path or a dict"),
        ({"card": "absent.yaml"}, "absent.yaml"),
        ({"card": {"extends": TINY, "sampler": {"chain": 4}}}, "the card: sampler.chain: unknown key"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mcmcpdf.sample(**{"card": TINY, "output": tmp_path / "run"} | options)
    assert not (tmp_path / "run").exists()


def test_a_run_that_fails_its_checks_warns(tmp_path):
    card = {"extends": TINY, "sampler": {"chains": 2, "draws": 20}, "replicas": {"count": 0}}
    with pytest.warns(UserWarning, match="failed its checks"):
        assert not mcmcpdf.sample(card, tmp_path).verdict.converged


def test_another_jobs_folder_is_refused(result, tmp_path):
    folder = shutil.copytree(result.stored.path.parent, tmp_path / "run")
    with pytest.raises(InputError, match="seed"):
        mcmcpdf.sample(TINY, folder, seed=2)
