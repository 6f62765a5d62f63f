"""The package away from its checkout. Its dependencies come from the environment that runs the tests."""

import sys

import pytest

from tests.output.examples import ROOT
from tests.run.harness import run, tiny_card


def pip(*arguments):
    job = run(*arguments, "--no-deps", "--quiet", program=[sys.executable, "-m", "pip"])
    assert job.returncode == 0, job.stderr


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_every_step(source, tmp_path):
    if source == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git repository")
    site = tmp_path / "site"
    pip("install", package, "--target", site)

    def installed(*arguments, program=(sys.executable, str(site / "bin/mcmcpdf"))):
        job = run(*arguments, program=program, cwd=tmp_path, environment={"PYTHONPATH": str(site)})
        assert job.returncode == 0, job.stderr
        return job.stdout

    assert str(site) in installed("-c", "import mcmcpdf; print(mcmcpdf.__file__)", program=[sys.executable])
    for name in ("hera", "one-node"):
        installed("init", name)
    assert (tmp_path / "hera.yaml").read_text().startswith("#")
    assert "#SBATCH" in (tmp_path / "one-node.sbatch").read_text()
    installed("run", tiny_card(tmp_path), "-o", "run")
    installed("report", "run")
    installed("export", "run", "--name", "Set", "-o", "sets", "--members", 2)
    assert (tmp_path / "run/report.html").is_file()
    assert (tmp_path / "sets/Set/Set_0002.dat").is_file()
