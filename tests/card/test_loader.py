from pathlib import Path

import pytest

from mcmcpdf.card import Card, load_card
from mcmcpdf.errors import InputError

CARD = """\
data:
  sets: [HERA_CC_318GEV_EP-SIGMARED, {path: tables/my.csv}]
  cuts: {q2_min: 10}
theory:
  order: NLO
  alpha_s: 0.118
pdfs:
  g: {A: sum_rule, B: Bg, C: 5}
  uv: {A: sum_rule, B: 0.7, C: 4}
  dv: {A: sum_rule, B: 0.7, C: 5}
  ubar: &sea {A: 0.1, B: -0.1, C: 7}
  dbar: *sea
  s: {<<: *sea, A: 0.1 * fs}
parameters:
  Bg: {start: 0.001}
  fs: 0.4
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "card.yaml").write_bytes(text.encode())
        return load_card(tmp_path / "card.yaml")

    return load


def test_paths_start_at_the_card_and_the_card_round_trips(load, tmp_path):
    card = load(CARD)
    assert card.data.sets[1].path == tmp_path.resolve() / "tables" / "my.csv"
    assert (card.free_names, card.fixed) == (("Bg",), {"fs": 0.4})
    assert card.pdfs.s[0].C == card.pdfs.ubar[0].C
    assert Card.model_validate_json(card.model_dump_json()) == card


def test_the_bundled_cards_load():
    paths = list((Path(__file__).parents[2] / "configs").glob("*.yaml"))
    assert paths
    assert all(load_card(path).sampled for path in paths)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.001", "1d-3"),
        ("0.001", "1e-3"),
        ("0.001", "+.1D-2"),
        ("0.118", "'0.118'"),
        ("0.118", "118e-3"),
        ("B: -0.1", "B: −0.1"),
        ("q2_min: 10", "q2_min: 010"),
        ("order: NLO", "order:\N{NO-BREAK SPACE}nlo"),
        ("start: 0.001", "start: 0.001, prior: {kind: Uniform}"),
        ("{path: tables/my.csv}", "tables/my.csv"),
        ("data:", "\ufeff---\ndata:"),
        ("\n", "\r\n"),
        ("fs: 0.4\n", "fs: 0.4\nsampler:\n---\n"),
    ],
)
def test_other_spellings_give_the_same_card(load, old, new):
    assert load(CARD.replace(old, new)) == load(CARD)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("q2_min", "Q2min", "line 3: data.cuts.Q2min: unknown key; the nearest valid one is 'q2_min'"),
        ("path:", "pth:", "line 2: data.sets[1].pth: unknown key; the nearest valid one is 'path'"),
        ("theory:", "theroy:", "line 4: theroy: unknown key; the nearest valid one is 'theory'"),
        ("start:", "strat:", "line 15: parameters.Bg.strat: unknown key; the nearest valid one is 'start'"),
        ("start:", "min:", "line 15: parameters.Bg: the key 'start' is missing"),
        ("NLO", "N3LO", "line 5: theory.order: should be 'LO', 'NLO' or 'NNLO', not 'N3LO'"),
        ("q2_min: 10", "q2_min: true", "line 3: data.cuts.q2_min: should be a number, not 'true'"),
        ("q2_min: 10", "q2_min: ", "line 3: data.cuts.q2_min: has no value"),
        ("q2_min: 10", "q2_min: nan", "line 3: data.cuts.q2_min: should be a finite number"),
        ("fs: 0.4", "fs: 0,4", "line 16: parameters.fs: should be a number, not '0,4'"),
        ("B: Bg", "B: Bgg", "line 8: pdfs.g.B: Bgg is not listed"),
        ("  alpha_s: 0.118", "  order: LO", "line 6: the key 'order' is given twice"),
        ("  order", "\torder", "line 5: not valid YAML"),
        ("{q2_min: 10}", "&loop [*loop]", "line 3: the alias 'loop' refers to itself"),
        ("{q2_min: 10}", "[" * 30 + "]" * 30, "line 3: nested more than 20 levels deep"),
        ("{q2_min: 10}", "[" * 400_000, " nest"),
        ("{q2_min: 10}", "{[a]: 1}", "line 3: a key must be a plain word"),
        ("fs: 0.4", "fs: 0.4\n---\nseed: 2", "line 18: a second YAML document"),
        ("fs: 0.4", "fs: 0.4\n#" + "x" * 2**20, "larger than the limit of 1 MB"),
        ("sets: [", "sets: [" + "{a: 1}, " * 20_000, "more than the limit of 20000 entries"),
        (CARD, "", "a run card is a YAML mapping"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_its_place(load, tmp_path, old, new, message):
    with pytest.raises(InputError) as refusal:
        load(CARD.replace(old, new, 1))
    assert str(refusal.value).startswith(str(tmp_path / "card.yaml"))
    assert message in str(refusal.value)


def test_aliases_cannot_blow_up(load):
    laughs = ["a0: &a0 [x, x]"] + [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="aliases expand to more than"):
        load("\n".join(laughs))
    chain = ["a0: &a0 [x]"] + [f"a{n}: &a{n} [*a{n - 1}]" for n in range(1, 100)]
    with pytest.raises(InputError, match="nested more than"):
        load("\n".join(chain))


def test_only_a_regular_file_is_read(tmp_path):
    for path, message in ((tmp_path / "none.yaml", "no such file"), (tmp_path, "not a regular file")):
        with pytest.raises(InputError, match=message):
            load_card(path)


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        ("normal", r"should be a mapping such as \{kind: normal"),
        ("{mean: 0, sd: 1}", "the key 'kind' is missing"),
        ("{kind: gaussian}", "one of 'uniform', 'normal', 'log_normal', not 'gaussian'"),
        ("{kind: normal, mean: 0, sigma: 1}", "here are kind, mean, sd"),
        ("{kind: normal, mean: 0, sd: 1e-320}", "widths from its prior's centre"),
        ("{kind: log_normal, median: 1e300, sigma: 1e-9}", "widths from its prior's centre"),
    ],
)
def test_a_bad_prior_is_refused_in_the_cards_terms(load, prior, cause):
    with pytest.raises(InputError, match=f"line 15: parameters.Bg.*{cause}"):
        load(CARD.replace("start: 0.001", f"start: 0.001, prior: {prior}"))


def test_lists_take_any_case_and_a_single_entry_needs_no_brackets(load):
    text = CARD.replace("C: 5}", "C: 5, chebyshev: 0.1, factor: {function: bump, arguments: fs}}", 1)
    card = load(text + "positivity: {observables: [G, Ubar, fl], x: 1d-3, q2: 5}")
    assert card.positivity[0].observables == ("g", "ubar", "FL")
    assert (card.pdfs.g[0].chebyshev, card.pdfs.g[0].factor.arguments) == (("0.1",), ("fs",))


def test_first_tries_at_freeing_the_coupling_are_told_the_way(load):
    with pytest.raises(InputError, match=r"line 6: theory\.alpha_s: to free it, write a name"):
        load(CARD.replace("0.118", "{start: 0.118}"))
    with pytest.raises(InputError, match="reserved; write as_"):
        load(CARD.replace("0.118", "as") + "  as: {start: 0.118}")
