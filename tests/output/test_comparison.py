"""`compare` on the tiny card, whose posterior is nearly normal."""

import json
from dataclasses import replace

import numpy as np
import pytest

import mcmcpdf
from mcmcpdf.output.comparison.sections import sections
from mcmcpdf.output.page.section import as_text
from mcmcpdf.output.plot import Plot
from mcmcpdf.output.text.closure import closure_plots
from mcmcpdf.output.text.comparison import comparison_json
from mcmcpdf.studies.methods.disagreement import UNEXPLAINED, disagreements
from mcmcpdf.studies.methods.findings import Findings
from tests.output.test_report import assert_text_is_clear
from tests.run.harness import run, tiny_card
from tests.studies.test_variations import fitted


@pytest.mark.mpi
def test_the_command_is_the_same_under_mpi(folder, result, tmp_path):
    options = ("--json", "--quantity", "tiny[2]", "--tolerance", 4, "-o", tmp_path / "page.html")
    serial, parallel = (run("compare", folder, *options, ranks=ranks) for ranks in (1, 3))
    assert serial.returncode == 0 and serial.stdout == parallel.stdout, serial.stderr + parallel.stderr
    found = json.loads(serial.stdout)
    value, error = result.fit.values[0], result.fit.errors[0]
    ends = {method: each["parameters"]["Bg"] for method, each in found["methods"].items()}
    assert [ends["hessian"][key] for key in ("lower", "centre", "upper")] == pytest.approx(
        value + error * np.arange(-1, 2)
    )
    assert ends["tolerance"]["upper"] == pytest.approx(value + 4 * error)
    assert ends["posterior"]["lower"] == pytest.approx(
        np.quantile(result.samples["Bg"], 0.1587), abs=0.01 * error
    )
    assert found["chain_tolerance"]["mean"] == pytest.approx(3, abs=0.15)
    assert found["chain_tolerance"]["holding_68"] == pytest.approx(3.53, abs=0.2)
    assert found["chain_tolerance"]["matching"] == pytest.approx(1, abs=0.05)
    assert all(found["profiles"]["tiny[2]"]["converged"])
    drawn = {each.stem for each in tmp_path.glob("page_figures/*.pdf")}
    assert "profiles" in drawn and "envelope" not in drawn


def test_a_disagreement_is_found_and_not_explained_away(result):
    comparison = mcmcpdf.Comparison(result)
    assert not [each for each in disagreements(comparison) if each.quantity == "Cuv"]
    hessian = comparison.intervals["hessian"]
    comparison.intervals["hessian"] = replace(hessian, upper=hessian.upper + hessian.half_width)
    (found,) = [each for each in disagreements(comparison) if each.quantity == "Cuv"]
    assert (found.method, found.cause) == ("hessian", UNEXPLAINED)
    assert found.distance == pytest.approx(1, abs=0.1)


def test_figures_are_clear(result, tmp_path):
    heavy = fitted(tiny_card(tmp_path, theory={"m_charm": 1.7}))
    findings = Findings(mcmcpdf.Comparison(result), {"heavy": heavy}, 0.05)
    page = sections(findings, illustrated=True)
    assert "7.87" in as_text(page) and comparison_json(findings)["bands"]["Bg"]["total"]["up"] > 0
    study = mcmcpdf.closure(result.posterior, mcmcpdf.Plan(2, ["hessian", "replicas", "calibration"]))
    for plot in [
        *(item for each in page for item in each.items if isinstance(item, Plot)),
        *closure_plots(study),
    ]:
        assert_text_is_clear(plot)


def test_a_failed_run_is_compared_but_exits_3(unconverged, tmp_path):
    job = run("compare", unconverged, "-o", tmp_path / "page.html")
    assert job.returncode == 3 and "Not to be trusted" in job.stdout, job.stderr
