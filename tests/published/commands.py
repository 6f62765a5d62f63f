"""The commands, called in this process, on cards that name a set."""

import json

import numpy as np
import yaml
from typer.testing import CliRunner

from mcmcpdf.cli.app import app

X, Q2 = np.array([2e-3, 0.02, 0.1, 0.3, 0.5]), np.array([15.0, 25, 30, 40, 60])
F2 = {"observable": "F2", "current": "NC"}


def call(*arguments, code=0):
    """What a command prints. Its InputError comes through."""
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == code, outcome.output
    return json.loads(outcome.stdout) if "--json" in arguments else outcome.stdout


def write_card(folder, name="card.yaml", **sections):
    (folder / name).write_text(yaml.safe_dump(json.loads(json.dumps(sections, default=str)), sort_keys=False))
    return folder / name


def leading_order_f2(pdfs):
    """Σ e² x (q + q̄) at X and Q2, for anything with a method xf."""
    quarks = [*range(-5, 0), *range(1, 6)]
    return np.tensordot(pdfs.xf(quarks, X, Q2), [(1 if quark % 2 else 4) / 9 for quark in quarks], (1, 0))


def f2_table(folder, values, errors):
    """The card's entry for F2 at X and Q2, with errors that do not depend on the predictions."""
    rows = np.column_stack([X, Q2, values, errors])
    np.savetxt(folder / "new.csv", rows, delimiter=",", header="x,Q2,value,uncor:add", comments="")
    return {"path": folder / "new.csv", **F2}
