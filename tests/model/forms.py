"""One `pdfs` section of each form, with its parameters."""

import numpy as np

from mcmcpdf.card import Card
from mcmcpdf.model.pdfs.parametrisation import Parametrisation

USUAL = {
    "g": {"A": "sum_rule", "B": "Bg", "C": "Cg"},
    "uv": {"A": "sum_rule", "B": "Bv", "C": 3, "E": "a"},
    "dv": {"A": "sum_rule", "B": "Bv", "C": 4},
    "ubar": {"A": "Asea", "B": -0.15, "C": 7},
    "dbar": {"A": "Asea", "B": -0.15, "C": 6, "chebyshev": ["b", "c"]},
    "s": {"A": "Asea / 2", "B": -0.15, "C": 7},
}
STARTS = {"Bg": 0.1, "Cg": 6, "Bv": 0.7, "Asea": 0.15, "a": 0.3, "b": -0.2, "c": 0.1}

_VALENCE = {key: USUAL[key] for key in ("g", "uv", "dv")}
STRANGE = {
    "s + sbar": USUAL["s"],
    "s - sbar": [{"A": "a / 10", "B": 0.5, "C": "Cg"}, {"A": "sum_rule", "B": 1.5, "C": "Cg"}],
}
_SEA = {key: USUAL[key] for key in ("ubar", "dbar")}

FORMS = {
    "usual": USUAL,
    "asymmetric": _VALENCE | _SEA | STRANGE,
    "s and sbar": USUAL
    | {"s": {"A": "sum_rule", "B": 0.3, "C": 9}, "sbar": {"A": "Asea", "B": "Bv", "C": 7}},
    "msht": _VALENCE
    | STRANGE
    | {
        "2*(ubar + dbar) + s + sbar": {"A": "5 * Asea", "B": -0.1, "C": 7},
        "dbar/ubar": {"A": "1 + a", "B": 0, "C": 2, "chebyshev": ["b", "c"]},
    },
    "difference": _VALENCE | {"ubar + dbar": USUAL["dbar"], "dbar - ubar": USUAL["s"], "s": USUAL["s"]},
    "bernstein": USUAL | {"dv": USUAL["dv"] | {"bernstein": ["a", "1 + b", 2, "1 + Bv / 2", 1]}},
    "stretched": USUAL | {"ubar": USUAL["ubar"] | {"bernstein": [1, "a", "b", 1, 2, "c"], "stretch": 4}},
    "many chebyshev": USUAL | {"dv": USUAL["dv"] | {"chebyshev": ["a / 3"] * 16}},
    "charm": _VALENCE | _SEA | STRANGE | {"c + cbar": {"A": 0.02, "B": "Bv", "C": 3}},
    "network": {"network": {"hidden": 4, "strange_asymmetry": True, "charm": True}},
    "process": {"gaussian_process": True},
    "symmetric process": {"gaussian_process": {"strange_asymmetry": False}},
    "signed process": {"gaussian_process": {"either_sign": ["g", "dv", "ubar", "s"], "charm": True}},
}


def card_of(pdfs, starts=STARTS, **sections):
    is_listed = "g" in pdfs
    parameters = {name: {"start": start} for name, start in starts.items()} if is_listed else {}
    return Card.model_validate(
        {"data": {"sets": ["unread"]}, "pdfs": pdfs, "parameters": parameters} | sections
    )


def parametrisation_at(card, x, **options):
    return Parametrisation(card, list(card.sampled), np.tile(x, (len(card.pdfs.flavours), 1)), **options)


def near_start(card, count, seed=0):
    """Columns of theta. Coefficients move by as much as their priors allow."""
    theta = np.array([[entry.start] for entry in card.sampled.values()])
    steps = 0.02 * np.random.default_rng(seed).standard_normal((len(theta), count))
    steps *= [[{"w": 10, "z": 40}.get(name[0], 1)] for name in card.sampled]
    return theta + steps
