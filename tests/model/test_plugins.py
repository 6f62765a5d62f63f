import numpy as np
import pytest

import mcmcpdf
from mcmcpdf import InputError
from tests.model.two_sets import assert_gradient, split_card, split_posterior
from tests.run.harness import differences, run

SOURCE = "from os import getcwd\n\n\ndef slope(x, d):\n    return 1 + d * x\n"
VALENCE = {"A": "sum_rule", "B": 0.1, "C": "Cuv"}


def valence(function="slope", arguments=("2 * Duv",), **term):
    term = term or {"factor": {"function": function, "arguments": list(arguments)}}
    prior = {"kind": "normal", "mean": 1, "sd": 0.3}
    return {"pdfs": {"uv": VALENCE | term}, "parameters": {"Duv": {"start": 1.0, "prior": prior}}}


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (path := tmp_path / "forms.py").write_text(SOURCE)
    monkeypatch.setenv("MCMCPDF_PLUGINS", str(path))
    return path


def test_quadrature_reproduces_the_beta_functions(plugin, tmp_path):
    ours, closed = (split_posterior(tmp_path, **changes) for changes in (valence(), valence(D="2 * Duv")))
    theta = np.array([[-0.1, 3.5, 0.15, 1.0], [-0.9, 0.4, 0.1, -0.3], [2.0, 20.0, 0.1, 8.0]])
    x = np.geomspace(1e-4, 0.7, 5)
    np.testing.assert_allclose(ours.node_values(theta, x), closed.node_values(theta, x), rtol=1e-7)
    np.testing.assert_allclose(ours.gradient(theta[0]), closed.gradient(theta[0]), rtol=1e-3)
    assert_gradient(ours, theta[0], np.array([1, -1, 0.1, 2]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (valence("getcwd"), "getcwd is not loaded"),
        (valence(arguments=("Duv", "1")), "slope must take x"),
        (valence("os.system"), r"factor\.function"),
    ],
)
def test_refusals(plugin, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        split_posterior(tmp_path, **changes)


@pytest.mark.mpi
def test_a_result_runs_only_the_code_that_the_user_names(plugin, tmp_path, monkeypatch):
    changes = valence()
    changes["pdfs"]["uv"]["B"] = 0.7
    card = split_card(tmp_path, **changes, sampler={"chains": 16, "draws": 50}, replicas={"count": 10})
    for ranks in (1, 3):
        job = run("run", card, "-o", tmp_path / f"run{ranks}", ranks=ranks)
        assert job.returncode in (0, 3), job.stderr
    assert not differences(tmp_path / "run1", tmp_path / "run3")
    assert mcmcpdf.load(tmp_path / "run1").xf("uv", 0.1, 10).std() > 0

    (changed := tmp_path / "changed.py").write_text(SOURCE.replace("d * x", "d * x**2"))
    monkeypatch.setenv("MCMCPDF_PLUGINS", str(changed))
    with pytest.raises(InputError, match="have changed"):
        mcmcpdf.load(tmp_path / "run1")
    monkeypatch.delenv("MCMCPDF_PLUGINS")
    with pytest.raises(InputError, match="set MCMCPDF_PLUGINS"):
        mcmcpdf.load(tmp_path / "run1")
    assert run("report", tmp_path / "run1").returncode == 2
