"""Store small jobs with release 0.1.0, as the fixtures in tests/store/format-1/jobs.tar.xz.

    python -m tools.store_format_1 PYTHON

PYTHON is an interpreter with that release installed. Together the jobs hold every kind of record, finished
and stopped. All their data are synthetic. The fixtures stand for users' files, so they are written only once.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

from tests.theory.toy_grids import write_grid

STORED = Path(__file__).parents[1] / "tests/store/format-1"

# Each job's arguments, and the checkpoint at whose appearance it is stopped.
JOBS = {
    "grids": ("run grids.yaml", None),
    "modes": ("run modes.yaml", None),
    "other-seed": ("run modes.yaml --seed 2", None),
    "merged": ("merge modes other-seed", None),
    "network": ("run network.yaml", None),
    "closure": ("closure proper.yaml --experiments 1 --replicas 8 --fault tiny:scale=1.01", None),
    "evidence": ("evidence proper.yaml", None),
    "stopped-before-warm-up": ("run grids.yaml", "basis-of-fit.npz"),
    "stopped-in-sampling": ("run defaults.yaml", "chains/*.npz"),
    "stopped-network": ("run network.yaml", "fit.npz"),
    "stopped-closure": (
        "closure proper.yaml --experiments 1 --truth modes --methods hessian",
        "operator.npz",
    ),
    "stopped-evidence": ("evidence proper.yaml", "fit-1.npz"),
}

_VALUES = """
import json, sys, mcmcpdf
result = mcmcpdf.load(sys.argv[1])
some = result.thinned(4)
print(json.dumps({
    "theta": some.theta.tolist(),
    "pdfs": some.xf(["g", "uv"], [0.01, 0.3], 100).tolist(),
    "predictions": result.posterior.predictions(some.theta).tolist(),
    "log_density": result.posterior.log_density(some.theta).tolist(),
    "messages": result.verdict.messages,
}))
"""
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def cards() -> dict[str, dict]:
    tiny = yaml.safe_load((STORED / "card.yaml").read_text())
    tiny["sampler"] = {"chains": 2, "draws": 50, "block_size": 2}
    squared = {"A": "Asea * Asea", "B": -0.1, "C": 6.0}
    sets = [
        {"path": "ratio.csv", "observable": "F2", "current": "NC", "target": "deuteron/proton"},
        {"path": "hadronic.csv", "grids": ["first", "second"], "operation": "ratio", "k_factors": 1.1},
    ]
    bounds = {"Bg": (-0.5, 0.5), "Cuv": (2, 5), "Asea": (0.1, 0.2)}
    return {
        "grids": tiny
        | {
            "data": {"sets": tiny["data"]["sets"] + sets, "grids": "."},
            "theory": {"order": "LO", "alpha_s": "coupling"},
            "parameters": tiny["parameters"] | {"coupling": {"start": 0.118, "min": 0.116, "max": 0.12}},
            "positivity": {"observables": "g", "x": [0.1, 0.5], "q2": 5},
        },
        "modes": tiny
        | {
            "pdfs": tiny["pdfs"]
            | {"ubar": squared, "dbar": squared, "s": squared | {"A": "Asea * Asea / 2"}},
            "parameters": tiny["parameters"] | {"Asea": {"start": 0.4}},
            "likelihood": {"normalisation": "t0"},
        },
        "network": {
            "data": tiny["data"],
            "theory": tiny["theory"],
            "pdfs": {"network": {"hidden": [3], "patience": 30, "max_steps": 100}},
            "replicas": {"count": 4},
        },
        "proper": tiny
        | {
            "parameters": {
                name: tiny["parameters"][name] | {"min": low, "max": high}
                for name, (low, high) in bounds.items()
            }
        },
        "defaults": tiny | {"sampler": {"draws": 50}},
    }


def write_inputs(python: str, folder: Path) -> None:
    shutil.copy(STORED / "tiny.csv", folder)
    for seed, name in enumerate(("first", "second")):
        write_grid(folder / f"{name}.pineappl.lz4", orders=[(1, 2, 0, 0, 0)], bins=2, seed=seed)
    for name, card in cards().items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(card, sort_keys=False))

    def write_tables(values: np.ndarray) -> None:
        rows = [f"{value:.5g},{0.03 * value:.3g}\n" for value in values]
        (folder / "ratio.csv").write_text(f"x,Q2,value,stat\n0.1,10,{rows[0]}0.3,20,{rows[1]}")
        (folder / "hadronic.csv").write_text(f"eta,value,stat\n0,{rows[2]}1,{rows[3]}")

    write_tables(np.ones(4))
    predicted = output_of([python, "-m", "mcmcpdf", "predict", "grids.yaml", "--json"], folder)
    write_tables(np.array(predicted["predictions"][-4:]) * [1.01, 0.98, 1.02, 0.99])


def output_of(command: list[str], folder: Path) -> dict:
    return json.loads(subprocess.check_output(command, cwd=folder, env=_ENVIRONMENT))


def store(python: str, folder: Path, name: str) -> dict:
    """Run one job, and return what the tests compare with."""
    arguments, stop_at = JOBS[name]
    command = [python, "-m", "mcmcpdf", *arguments.split(), "-o", name, "--json"]
    job = subprocess.Popen(command, cwd=folder, env=_ENVIRONMENT, stdout=subprocess.PIPE)
    while stop_at and job.poll() is None:
        if any(folder.glob(f"{name}/checkpoints/*/{stop_at}")):
            job.terminate()
            break
        time.sleep(0.002)
    printed = job.communicate()[0]
    if job.returncode not in ((75,) if stop_at else (0, 3)):
        sys.exit(f"{name} ended with exit code {job.returncode}")
    found = {"arguments": arguments.split(), "printed": json.loads(printed or "null")}
    if (folder / name / "result.h5").exists():
        found |= output_of([python, "-c", _VALUES, name], folder)
    return found


def main(python: str) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        write_inputs(python, folder := Path(temporary))
        expected = {name: store(python, folder, name) for name in JOBS}
        (folder / "expected.json").write_text(json.dumps(expected) + "\n")
        shutil.rmtree(folder / "other-seed/checkpoints")
        for figure in folder.glob("*/*.pdf"):
            figure.unlink()
        shutil.make_archive(str(STORED / "jobs"), "xztar", folder)


if __name__ == "__main__":
    main(sys.argv[1])
