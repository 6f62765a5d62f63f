"""`extends`, keys on top, and cards from dicts."""

import pytest
import yaml

from mcmcpdf import InputError
from mcmcpdf.card import load_card
from mcmcpdf.card.compare import NOT_OF_THE_MODEL, card_settings, changes, in_words
from mcmcpdf.card.loader import card_files, load_any_card
from tests.run.harness import tiny_card


@pytest.fixture
def base(tmp_path):
    parameters = {"mc": 1.5, "Bg": {"start": 0, "prior": {"kind": "normal", "mean": 0, "sd": 1}}}
    return tiny_card(tmp_path / "base", theory={"m_charm": "mc"}, parameters=parameters)


@pytest.fixture
def child(base, tmp_path):
    def write(text):
        (path := tmp_path / "child.yaml").write_text("extends: base/card.yaml\n" + text)
        return path

    return write


def test_mappings_merge_and_the_rest_stays(base, child):
    card = load_card(child("theory: {alpha_s: 0.12}\nparameters: {Cuv: {max: 9}}\nsampler:"))
    found = changes(card_settings(load_card(base)), card_settings(card))
    assert in_words(found) == "theory.alpha_s was 0.118 and is now 0.12; parameters.Cuv.max was added"
    assert card.free_names == ("Bg", "Cuv", "Asea")
    assert card_files(child("")) == [base.parents[1] / "child.yaml", base]


def test_lists_are_replaced_and_paths_start_at_the_file_that_gives_them(base, child, tmp_path):
    inherited = load_card(child("data: {grids: here}")).data
    assert (inherited.sets[0].path, inherited.grids) == (base.with_name("tiny.csv"), tmp_path / "here")
    assert [each.path for each in load_card(child("data: {sets: [own.csv]}")).data.sets] == [
        tmp_path / "own.csv"
    ]


def test_null_removes_a_key_and_a_prior_of_another_kind_replaces(child):
    card = load_card(child("pdfs: {uv: {C: 3}}\nparameters: {Cuv: null, Bg: {prior: {kind: uniform}}}"))
    assert card.free_names == ("Bg", "Asea") and card.parameters["Bg"].prior.kind == "uniform"


def test_pdfs_of_another_kind_take_their_parameters_with_them(child):
    assert load_card(child("pdfs: {network: true}\nsampler: null")).parameters == {"mc": 1.5}
    published = load_any_card(path := child("pdfs: {lhapdf: CT18NNLO}"))
    assert published.parameters == {"mc": 1.5}
    assert load_any_card(path, {"pdfs": {"member": 2}}).pdfs.lhapdf == published.pdfs.lhapdf
    with pytest.raises(
        InputError, match=r"child.yaml, line 2: pdfs.lhapdf: a published set has nothing to fit"
    ):
        load_card(path)


def test_an_error_names_the_file_and_line_that_gave_the_key(base, child):
    with pytest.raises(InputError, match=r"child.yaml, line 4: theory.order"):
        load_card(child("theory:\n  alpha_s: 0.12\n  order: N7LO"))
    base.write_text(base.read_text().replace("order: LO", "order: N7LO"))
    line = base.read_text().splitlines().index("  order: N7LO") + 1
    with pytest.raises(InputError, match=rf"base/card.yaml, line {line}: theory.order"):
        load_card(child("theory: {alpha_s: 0.12}"))


def test_variations_are_whole_cards_and_their_errors_have_a_place(child):
    card = load_card(child("variations:\n  low: {parameters: {mc: 1.4}}"))
    varied = changes(card_settings(card), card_settings(card.variations["low"]), NOT_OF_THE_MODEL)
    assert varied == [("parameters.mc", 1.5, 1.4)]
    with pytest.raises(
        InputError, match=r"child.yaml, line 3: theory.ordre: .*'order' \(in variations.low\)"
    ):
        load_card(child("variations:\n  low: {theory: {ordre: LO}}"))


@pytest.mark.parametrize(
    ("target", "cause"),
    [("a.yaml", "would extend itself"), ("none.yaml", "is not a file"), ("[b, c]", "the path of one card")],
)
def test_a_bad_extends_is_refused(tmp_path, target, cause):
    (tmp_path / "a.yaml").write_text("extends: b.yaml")
    (tmp_path / "b.yaml").write_text(f"seed: 1\nextends: {target}")
    with pytest.raises(InputError, match=f"b.yaml, line 2: extends: .*{cause}"):
        load_card(tmp_path / "a.yaml")


def test_too_long_a_chain_is_refused(tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.yaml").write_text(f"extends: {number + 1}.yaml")
    with pytest.raises(InputError, match="at most 20"):
        load_card(tmp_path / "0.yaml")


def test_a_dict_is_a_card_whose_paths_start_at_the_working_directory(base, monkeypatch):
    monkeypatch.chdir(base.parent)
    assert load_card(yaml.safe_load(base.read_text())) == load_card(base)
    assert load_card(keys := {"extends": base, "seed": 5}) == load_card(base, {"seed": 5})
    assert "extends" in keys
    with pytest.raises(InputError, match=r"^the card: colour: unknown key; the valid ones here are data, "):
        load_card({"extends": base, "colour": "red"})
