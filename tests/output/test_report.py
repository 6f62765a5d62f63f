import copy
import csv
import re
import shutil
from dataclasses import replace
from itertools import combinations

import matplotlib.style
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from mcmcpdf import InputError
from mcmcpdf.data.dataset import GridProcess
from mcmcpdf.output.drawing import STYLE, draw
from mcmcpdf.output.lhapdf.export import export_set
from mcmcpdf.output.page.section import Subject
from mcmcpdf.output.page.writing import SECTIONS, write_report
from mcmcpdf.output.plot import Plot
from mcmcpdf.output.report import goodness, marginals, overview
from mcmcpdf.output.table import bracketed, plus_minus
from tests.run.harness import run

ODD_NAME = r"=<b>$\frac$ & _x"


@pytest.fixture(scope="module")
def report(folder, result, unconverged, tmp_path_factory):
    """A run, with an oddly named run and an LHAPDF set overlaid."""
    place = tmp_path_factory.mktemp("report")
    shutil.copytree(unconverged, place / ODD_NAME)
    export_set(result, place, "Other", "hessian")
    job = run(
        "report", folder, place / ODD_NAME, "--lhapdf", place / "Other", "-o", place / "page.html", "--q2", 20
    )
    assert job.returncode == 0, job.stderr
    return place / "page.html"


def rows(report, figure, **wanted):
    with (report.parent / f"page_figures/{figure}.csv").open() as file:
        return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


def plots(subject, builders=SECTIONS):
    return [item for build in builders for item in build(subject).items if isinstance(item, Plot)]


def assert_text_is_clear(plot):
    """No label or legend leaves the figure, and none touches another or a foreign panel."""
    with matplotlib.style.context(["default", STYLE]):
        figure = draw(plot)
        FigureCanvasAgg(figure).draw()
        boxes = [(legend, legend.get_window_extent()) for legend in figure.legends]
        for axes in figure.axes:
            texts = [axes.xaxis.label, axes.yaxis.label, axes.title]
            for axis in (axes.xaxis, axes.yaxis):
                low, high = sorted(axis.get_view_interval())
                texts += [
                    tick.label1
                    for tick in axis.get_major_ticks(len(axis.get_majorticklocs()))
                    if low <= tick.get_loc() <= high
                ]
                texts.append(axis.offsetText)
            boxes += [
                (axes, axes.bbox),
                *((text, text.get_window_extent()) for text in texts if text.get_text()),
            ]
    for item, box in boxes:
        assert figure.bbox.padded(1).contains(*box.min) and figure.bbox.padded(1).contains(*box.max), (
            plot.name,
            item,
        )
    for (first, one), (second, other) in combinations(boxes, 2):
        assert not one.overlaps(other), (plot.name, first, second)


def test_the_page_stands_alone_and_links_each_figure(report):
    page = report.read_text()
    assert re.search("<h2>(.*)</h2>", page)[1] == "The checks passed"
    assert not re.search(r'https?:|<script|<link|src="(?!data:)', page)
    links = re.findall(r'href="([^#].*?)"', page)
    assert len(links) == 2 * page.count("<img") > 20
    assert sorted(report.parent / link for link in links) == sorted(report.parent.glob("page_figures/*"))
    assert "FAILED its checks" in page


def test_users_names_stay_text(report):
    assert "<b>" not in report.read_text()
    assert rows(report, "overlay", series=f"'{ODD_NAME}")


def test_csv_files_hold_the_bands(report, result):
    table = rows(report, "pdfs", panel="g", series="posterior")
    x, lower = np.array([[row["x"], row["lower"]] for row in table], float).T
    np.testing.assert_allclose(lower, np.quantile(result.xf("g", x, 20), 0.1587, axis=0), rtol=3e-3)
    ours = rows(report, "pdfs", panel="uv", series="Hessian")
    theirs = rows(report, "overlay", panel="uv", series="Other (hessian)")
    np.testing.assert_allclose(*([float(row["upper"]) for row in each] for each in (ours, theirs)), rtol=1e-3)


def test_the_chi2_law_has_a_degree_of_freedom_per_parameter(report):
    degrees = re.search(r"with (\S+) ±", rows(report, "chi2")[-1]["series"])[1]
    assert float(degrees) == pytest.approx(3, abs=0.15)


def test_a_failed_run_says_so_first_and_exits_3(unconverged):
    assert run("report", unconverged).returncode == 3
    page = (unconverged / "report.html").read_text()
    assert re.search("<h2>(.*)</h2>", page)[1] == "The checks failed"
    assert "sampler.draws" in page


def test_only_an_earlier_report_is_replaced(result, tmp_path):
    for name in ("first", "second"):
        write_report(Subject(name, result), tmp_path / "page.html", builders=[overview.verdict])
    assert "second" in (tmp_path / "page.html").read_text()
    (tmp_path / "notes.html").write_text("mine")
    with pytest.raises(InputError, match="not a report"):
        write_report(Subject("run", result), tmp_path / "notes.html")


def test_no_text_overlaps(result):
    for plot in plots(Subject("run", result)):
        assert_text_is_clear(plot)


def test_no_text_overlaps_with_25_parameters(result):
    many, generator = copy.copy(result), np.random.default_rng(0)
    many.names, many.fit, many.replicas = [f"parameter{index}" for index in range(25)], None, None
    mixed = generator.normal(size=(2000, 25)) @ generator.normal(size=(25, 25))
    many.theta = (mixed - 30) * np.geomspace(1e-6, 1e4, 25)
    for plot in plots(Subject("run", many), [marginals.distributions]):
        assert_text_is_clear(plot)


def test_hadronic_points_keep_their_order(result):
    data = result.stored.data.sets[0]
    hadronic = replace(
        data, process=GridProcess((), "asymmetry", np.ones(24)), kinematics={"eta": np.arange(24.0)}
    )
    predictions = np.linspace(-1, 1, 24) + np.array([[0], [0.1]])
    (panel,) = goodness.data_plot("data", hadronic, predictions, predictions[0], np.ones(24)).panels
    np.testing.assert_array_equal(panel.series[1].y, predictions[0])


def test_errors_are_rounded_to_two_digits():
    assert bracketed(-0.053712, 0.000214) == "-0.05371(21)"
    assert plus_minus(1234.5, 56.7) == "1234 ± 57"
    assert bracketed(1.5, np.nan) == "1.5"
