"""Imports go one way, as docs/architecture.md lists them."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "mcmcpdf"
LEAVES = {"errors", "arrays", "records", "files", "upgrade"}
PHYSICS = {"card", "cache", "data", "theory"}
FITTING = PHYSICS | {"inference", "analysis", "model", "fitting"}
ALLOWED = {
    "card": {"cache"},
    "data": {"card", "cache"},
    "theory": PHYSICS,
    "inference": {"analysis"},
    "analysis": set(),
    "model": FITTING,
    "fitting": FITTING,
    "store": FITTING,
    "studies": FITTING | {"store"},
    "run": FITTING | {"store", "studies"},
    "output": FITTING | {"store", "studies"},
}


def imports(package):
    """The modules that a package's files import when they run."""
    for path in (PACKAGE / package).rglob("*.py"):
        body = ast.parse(path.read_text()).body
        running = [
            node
            for node in body
            if not (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test))
        ]
        for node in (inner for outer in running for inner in ast.walk(outer)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from (f"{prefix}{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("package", ALLOWED)
def test_a_package_imports_only_those_below_it(package):
    used = {parts[1] for parts in imports(package) if parts[0] == "mcmcpdf"}
    assert used - LEAVES - {package} <= ALLOWED[package]


def test_only_run_imports_mpi():
    users = {
        package for package in ALLOWED for parts in imports(package) if parts[0] in ("mpi4py", "schwimmbad")
    }
    assert users == {"run"}
