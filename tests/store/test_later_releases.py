"""The changes that later releases will make leave stored runs loadable and resumable."""

import dataclasses
import json
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import mcmcpdf
from mcmcpdf import upgrade
from mcmcpdf.card import Card, load_card
from mcmcpdf.card.stored import stored_card
from mcmcpdf.fitting.minima import Minimum
from mcmcpdf.record_names import LASTING, RECORDS
from mcmcpdf.records import UnknownRecord, _class_of, digest, pack, unpack
from mcmcpdf.store.job import Job
from tests.run.harness import HERE, run

STORED = Path(__file__).parent
MINIMUM = {"values": np.ones(1), "chi2": 2.0, "covariance": np.eye(1), "weight": 1.0, "valid": True}


def replace_in(path, old, new):
    assert old in path.read_text(), path
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """A copy of the package with a new card key, a new field in data sets, and their module moved."""
    package = shutil.copytree(Path(mcmcpdf.__file__).parent, tmp_path_factory.mktemp("later") / "mcmcpdf")
    replace_in(package / "card/theory.py", "    q0_squared:", "    a_new_key: bool = False\n    q0_squared:")
    field = "    a_new_field: int = __import__('dataclasses').field(default=1, kw_only=True)\n"
    replace_in(package / "data/dataset.py", "    current: ", f"{field}    current: ")
    (package / "data/dataset.py").rename(package / "data/moved.py")
    for path in package.rglob("*.py"):
        if "data.dataset" in path.read_text() and path.name != "upgrade.py":
            replace_in(path, "data.dataset", "data.moved")
    return package.parent


@pytest.mark.parametrize("release", ["first", "present"])
def test_a_new_key_a_new_field_and_a_moved_module(later, unconverged, tmp_path, release):
    if release == "first":
        card = shutil.copytree(STORED / "format-1", tmp_path / "copy") / "card.yaml"
        output, old, new = card.parent / "run", "count: 5", "count: 6"
    else:
        card = shutil.copytree(unconverged.parent, tmp_path / "copy") / "input/card.yaml"
        output, old, new = card.parents[1] / "run", "count: 0", "count: 6"
    before = mcmcpdf.load(output).stored.theta(uncut=True)
    replace_in(card, old, new)
    job = run("run", card, "-o", output, "--json", cwd=later)
    assert job.returncode == 3 and "fit:" not in job.stderr and "sampling:" not in job.stderr, job.stderr
    assert json.loads(job.stdout)["replicas"]["count"] == 6
    with h5py.File(output / "result.h5") as file:
        assert "a_new_key" in file.attrs["card"]
        np.testing.assert_array_equal(file["posterior/Bg"][:, -1], before[:, -1, 0])


def test_a_new_key_counts_once_it_leaves_its_default():
    earlier = Job({"seed": 1}, {})
    assert Job({"seed": 1, "new": False}, {}, defaults=frozenset({"new"})).changes_from(earlier) == ""
    assert Job({"seed": 1, "new": True}, {}).changes_from(earlier) == "new was added"
    assert (
        Job({"seed": 2}, {}, defaults=frozenset({"seed"})).changes_from(earlier) == "seed was 1 and is now 2"
    )


def test_every_lasting_record_keeps_its_name_and_fields():
    """A new record is added to the file. Nothing leaves it: a field that goes needs a row in upgrade.py."""
    pinned = json.loads((STORED / "stored-fields.json").read_text())
    assert sorted(LASTING) == sorted(pinned)
    for name, stored in pinned.items():
        fields = dataclasses.fields(_class_of(name, False))
        needed = {each.name for each in fields if each.default is each.default_factory is dataclasses.MISSING}
        _, upgraded = upgrade.record(name, dict.fromkeys(stored))
        assert needed <= upgraded.keys() <= {each.name for each in fields}, name


def test_every_row_of_the_table_is_a_class_that_lives_there():
    for name, place in RECORDS.items():
        cls = _class_of(name, False)
        assert f"{cls.__module__}:{cls.__name__}" == f"mcmcpdf.{place}"


def with_structure(arrays, old, new):
    return arrays | {"structure": np.frombuffer(arrays["structure"].tobytes().replace(old, new), np.uint8)}


def test_a_renamed_field_is_read_through_the_upgrade(monkeypatch):
    stored = with_structure(pack(Minimum(**MINIMUM)), b'"chi2"', b'"former"')
    with pytest.raises(UnknownRecord):
        unpack(stored)
    monkeypatch.setitem(upgrade.RENAMED_FIELDS, "minimum", {"former": "chi2"})
    assert unpack(stored).chi2 == 2.0


def test_a_renamed_card_key_is_read_in_cards_and_jobs(monkeypatch):
    text = load_card(HERE / "tiny.yaml", {"theory": {"m_top": 170}}).model_dump_json()
    monkeypatch.setitem(upgrade.RENAMED_KEYS, "theory.former", "theory.m_top")
    assert stored_card(text.replace("m_top", "former"), Card).theory.m_top == 170
    stored = Job({"theory.former": 170}, {}).to_json()
    assert Job({"theory.m_top": 170}, {}).changes_from(Job.from_json(stored)) == ""


def test_a_stored_card_is_read_although_limits_and_checks_would_refuse_it():
    card = load_card(HERE / "tiny.yaml")
    tree = json.loads(card.model_dump_json())
    tree["theory"]["renormalisation_scale"] = 100
    tree["parameters"]["Bg"]["min"] = 5
    tree["parameters"]["unused"] = {"start": 1}
    read = stored_card(json.dumps(tree), Card)
    assert (read.theory.renormalisation_scale, read.parameters["Bg"].min) == (100, 5)
    assert (read.pdfs, read.data, read.parameters["Cuv"]) == (card.pdfs, card.data, card.parameters["Cuv"])


def test_a_hash_ignores_defaults_and_descriptions_but_not_values():
    old = dataclasses.make_dataclass("Old", ["a"])
    note = ("note", str, dataclasses.field(default="", compare=False))
    new = dataclasses.make_dataclass("New", ["a", ("b", int, 0), note])
    assert digest(old(1)) == digest(new(1)) == digest(new(1, note="words"))
    assert len({digest(each) for each in (new(1), new(2), new(1, 1))}) == 3


@pytest.mark.parametrize("name", ["mcmcpdf.__main__:Fit", "__main__:main", "os:system"])
def test_nothing_is_imported_on_the_word_of_a_file(tmp_path, name):
    with h5py.File(shutil.copy(STORED / "format-1/run/result.h5", tmp_path), "r+") as file:
        changed = with_structure(
            {"structure": file["records/fit/structure"][()]}, b"mcmcpdf.model.fit:Fit", name.encode()
        )
        del file["records/fit/structure"]
        file["records/fit/structure"] = changed["structure"]
    with pytest.raises(mcmcpdf.InputError, match="is unknown"):
        mcmcpdf.load(tmp_path)
    assert "mcmcpdf.__main__" not in sys.modules
