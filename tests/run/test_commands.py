"""The --json forms that scripts rely on, and the result file as other tools see it."""

import json
import warnings

import numpy as np
import pytest
import typer

from mcmcpdf.cli.options import duration, print_json
from mcmcpdf.store import open_result
from tests.run.harness import HERE, messages, run, tiny_card

TINY = HERE / "tiny.yaml"


def as_json(*arguments, **options):
    job = run(*arguments, "--json", **options)
    assert job.returncode == 0, job.stderr
    return json.loads(job.stdout)


def test_predict_gives_the_values_that_the_data_were_drawn_about():
    printed = as_json("predict", TINY)
    data = np.loadtxt(HERE / "tiny.csv", delimiter=",", skiprows=2)
    assert printed["points"] == 24
    np.testing.assert_allclose(printed["predictions"], data[:, 2], rtol=0.06)
    assert 0 < printed["chi2"] < 48


@pytest.mark.mpi
def test_fit_summary_and_status_agree_with_the_run(reference):
    fit, summary = as_json("fit", TINY, ranks=3), as_json("summary", reference)
    assert ({"points": 24} | summary["fit"]).items() <= fit.items()
    assert (summary["converged"], summary["failed"], summary["replicas"]["count"]) == (True, [], 300)
    for name, minuit in fit["parameters"].items():
        found = summary["parameters"][name]
        assert {"mean_error", "sd_error", "mode", "tau", "r_hat", "ess_bulk", "ess_tail"} < found.keys()
        assert found["mean"] == pytest.approx(minuit["value"], abs=0.2 * minuit["error"])
        assert found["sd"] == pytest.approx(minuit["error"], rel=0.1)
    status = as_json("status", reference)
    assert (status["phase"], status["draws_done"]) == ("done", 20 * 230)


@pytest.mark.parametrize(
    ("command", "ranks"),
    [("predict", 1), ("fit", 1), ("closure", 1), pytest.param("run", 3, marks=pytest.mark.mpi)],
)
def test_a_theory_that_cannot_be_built_is_refused_with_the_cards_name(tmp_path, command, ranks):
    mass = {"m_c": {"start": 1.5, "min": 1.4, "max": 1.7}}
    card = tiny_card(tmp_path, theory={"m_charm": "m_c"}, parameters=mass)
    job = run(command, card, *(["-o", tmp_path / "out"] * (command in ("run", "closure"))), ranks=ranks)
    (message,) = messages(job)
    assert job.returncode == 2
    assert message.startswith(f"error: {card}: theory.m_charm: a free mass needs a FONLL scheme")


@pytest.mark.parametrize("command", ["summary", "status"])
def test_a_folder_without_a_run_is_bad_input(tmp_path, command):
    job = run(command, tmp_path)
    assert job.returncode == 2
    assert len(job.stderr.splitlines()) == 1


def test_arviz_and_xarray_open_the_result_and_agree_on_its_diagnostics(reference):
    with warnings.catch_warnings(action="ignore"):  # ArviZ announces its next version.
        arviz = pytest.importorskip("arviz")
    xarray = pytest.importorskip("xarray")
    path = reference / "result.h5"
    with open_result(reference) as result, xarray.open_datatree(path) as tree:
        posterior = arviz.from_netcdf(path).posterior
        assert tuple(posterior.data_vars) == result.names
        assert tree["sample_stats/diverging"].dtype == bool
        assert tree["warmup_posterior/Bg"].shape == (20, result.cut)
        assert tree["replicas/Bg"].dims == ("replica",)
        assert tree["fit/value"].sel(parameter="Cuv") == result.fit.values[1]
        for name in result.names:
            ours = tree["diagnostics"].to_dataset().sel(quantity=name)
            assert float(arviz.rhat(posterior)[name]) == pytest.approx(float(ours.r_hat), rel=1e-9)
            assert float(arviz.ess(posterior)[name]) == pytest.approx(float(ours.ess_bulk), rel=1e-6)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("1.5h", 5400), ("15m", 900), ("04:30", 270), ("11:30:00", 41400), ("2-00:00:01", 172801)],
)
def test_time_limits(text, seconds):
    assert duration(text) == seconds


@pytest.mark.parametrize("text", ["", "0", "-5", "nan", "soon", "1:99", "0:00"])
def test_bad_time_limits(text):
    with pytest.raises(typer.BadParameter):
        duration(text)


def test_json_has_no_nan(capsys):
    print_json({"tau": np.nan, "values": np.array([1.5, np.inf]), "passed": np.True_})
    assert capsys.readouterr().out == '{"tau": null, "values": [1.5, null], "passed": true}\n'
