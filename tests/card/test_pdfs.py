"""What a `pdfs` section may say, and the messages for what it may not."""

import pytest
import yaml

from mcmcpdf import InputError
from mcmcpdf.card import Card, load_card
from tests.model.forms import FORMS, STARTS, STRANGE, USUAL, card_of

TERM = USUAL["s"]


def without(*keys):
    return {key: term for key, term in USUAL.items() if key not in keys}


@pytest.mark.parametrize("form", FORMS)
def test_a_stored_card_reads_back(form):
    card = card_of(FORMS[form])
    assert Card.model_validate_json(card.model_dump_json()) == card


def test_the_order_of_the_keys_means_nothing():
    pdfs = FORMS["msht"]
    assert card_of(dict(reversed(pdfs.items()))).pdfs.summands == card_of(pdfs).pdfs.summands


@pytest.mark.parametrize(
    ("pdfs", "message"),
    [
        (without("s"), "the key 's' is missing"),
        (without("s") | {"strange": TERM}, "pdfs.strange: unknown key"),
        (USUAL | {"sbar": TERM, "u": TERM}, "8 keys give 7 independent"),
        (USUAL | {"u": TERM}, "7 keys give 6 independent"),
        (USUAL | {"sbar": TERM}, r"∫\(s - sbar\) must vanish"),
        (without("s") | STRANGE | {"s - sbar": STRANGE["s - sbar"][1]}, "as two terms"),
        (USUAL | {"sbar": TERM | {"A": "sum_rule"}}, "give `s . sbar` and `s - sbar` instead"),
        (without("s") | {"s * sbar": TERM}, "is not a sum of flavours"),
        (without("s") | {"s + 1": TERM}, "is not a sum of flavours"),
        (without("s") | {"s / 0": TERM}, "is not a sum of flavours"),
        (without("s") | {"s + sbra": TERM}, "holds sbra"),
        (without("dbar") | {"dbar/ubar": USUAL["dbar"]}, "only as ubar . dbar"),
        (USUAL | {"ubar": TERM | {"A": "sum_rule"}}, "no sum rule fixes ubar"),
        (USUAL | {"uv": [USUAL["uv"]] * 2}, "one sum rule fixes one term"),
        (USUAL | {"s": TERM | {"D": 1, "bernstein": [1, 2]}}, "only one of these"),
        (USUAL | {"s": TERM | {"stretch": 4}}, "stretch belongs to bernstein"),
        (USUAL | {"s": TERM | {"chebyshev": [0] * 17}}, "at most 16"),
        (
            without("s") | STRANGE | {"s + sbar": TERM | {"C": "Cs"}},
            r"line \d+: pdfs.s . sbar.C: Cs is not listed",
        ),
        (without("s") | STRANGE | {"s + sbar": TERM | {"F": 1}}, r"line \d+: pdfs.s . sbar.F: unknown key"),
        ({"gaussian_process": {"either_sign": "gluon"}}, "either_sign"),
        ({"gaussian_process": {"g": {"A": {"median": 1, "sigma": 1}}}}, "a sum rule fixes it"),
        ({"gaussian_process": {"uv": {"B": {"mean": 0.1, "sd": 1}}}}, "above its bound"),
        ({"gaussian_process": {"either_sign": "c"}}, "need charm: true"),
        (USUAL | {"cbar": TERM, "c": TERM}, "keys give"),
        ({"gaussian_process": True, "g": TERM}, "pdfs.g: unknown key"),
        ({"gausian_process": True}, "nearest valid one is 'gaussian_process'"),
        ({"gaussian_process": False}, "leave it out"),
    ],
)
def test_a_bad_section_is_refused_with_its_cause(tmp_path, pdfs, message):
    card = {"data": {"sets": ["unread"]}, "pdfs": pdfs, "parameters": STARTS}
    (path := tmp_path / "card.yaml").write_text(yaml.safe_dump(card))
    with pytest.raises(InputError, match=message):
        load_card(path)


def test_a_card_can_have_hundreds_of_parameters():
    names = [[f"a{term}_{k}" for k in range(16)] for term in range(20)]
    terms = [TERM | {"chebyshev": own} for own in names]
    parameters = STARTS | {name: {"start": 0} for own in names for name in own}
    card = {"data": {"sets": ["unread"]}, "pdfs": USUAL | {"ubar": terms[:10], "s": terms[10:]}}
    assert len(load_card(card | {"parameters": parameters}).sampled) == 320
