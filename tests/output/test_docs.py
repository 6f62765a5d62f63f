"""The examples in the docs and the scripts in tools/."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.output.examples import ROOT, examples
from tests.run.harness import run


def test_the_examples_run_in_reading_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "tools").symlink_to(ROOT / "tools")
    for page in ("tutorial.md", "output.md", "api.md", "statistics.md"):
        names = {}
        for language, code in examples(page):
            if "pip install" in code or "import lhapdf" in code:  # see test_installed.py and test_lhapdf.py
                continue
            if language == "python":
                exec(code, names)
            else:
                job = subprocess.run(["sh", "-e", "-c", code], capture_output=True, text=True)
                assert job.returncode == 0, code + job.stderr
    assert (tmp_path / "runs/hera/report.html").is_file()
    assert (tmp_path / "sets/MyFit/MyFit_0100.dat").is_file()


def script(name, *arguments):
    job = run(*arguments, program=[sys.executable, str(ROOT / "tools" / name)])
    assert job.returncode == 0, job.stderr
    return np.genfromtxt(job.stdout.splitlines(), delimiter=",", names=True)


def test_luminosity_script(folder, result):
    table = script("luminosity.py", folder, "--channel", "qqbar")
    expected = np.median(result.luminosity("qqbar", table["mass"][3], 13600))
    assert table["median"][3] == pytest.approx(expected, rel=1e-3)
    assert (table["lower"] < table["upper"]).all()


def test_momentum_fractions_add_up_to_one(folder):
    assert script("momentum_fractions.py", folder)["mean"].sum() == pytest.approx(1, abs=1e-4)
