"""Imports go one way, as docs/architecture.md lists them. Lazy ones and those for type checking count too."""

import ast
import graphlib
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "mcmcpdf"
LEAVES = {"errors", "arrays", "records", "record_names", "upgrade", "files", "cache"}
PHYSICS = {"card", "data", "theory"}
FITTING = PHYSICS | {"inference", "analysis", "model", "fitting"}
ALLOWED = {
    **{leaf: set() for leaf in LEAVES},
    "card": set(),
    "data": {"card"},
    "download": {"card", "data"},
    "theory": {"card", "data"},
    "analysis": set(),
    "inference": {"analysis"},
    "model": PHYSICS | {"inference"},
    "fitting": FITTING,
    "store": FITTING,
    "studies": FITTING | {"store"},
    "run": FITTING | {"store", "studies"},
    "output": FITTING | {"store", "studies"},
}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


IMPORTS = {module: set(imported_by(path)) for module, path in MODULES.items()}


def package_of(module):
    """The package's own `__init__`, which gathers the public names, lies above all layers."""
    return [*module.split("."), "__init__"][1]


def test_every_package_has_its_layer():
    assert set(map(package_of, MODULES)) <= {*ALLOWED, "cli", "api", "__init__", "__main__"}


@pytest.mark.parametrize("package", sorted(ALLOWED))
def test_a_package_imports_only_those_below_it(package):
    allowed = ALLOWED[package] | LEAVES | {package}
    upward = [
        (module, name)
        for module, names in IMPORTS.items()
        for name in names & MODULES.keys()
        if package_of(module) == package and package_of(name) not in allowed
    ]
    assert upward == []


def test_no_modules_import_each_other():
    try:
        order = list(graphlib.TopologicalSorter(IMPORTS).static_order())
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))
    assert order.index("mcmcpdf.records") < order.index("mcmcpdf.store.result")


@pytest.mark.parametrize(
    ("libraries", "package"),
    [({"mpi4py", "schwimmbad"}, "run"), ({"pooch", "requests", "urllib3", "socket", "http"}, "download")],
)
def test_one_package_has_mpi_and_one_the_network(libraries, package):
    users = (
        module for module, names in IMPORTS.items() if libraries & {name.split(".")[0] for name in names}
    )
    assert set(map(package_of, users)) <= {package}
