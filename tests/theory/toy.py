"""Cards, data and PDFs for the theory tests."""

import math

import numpy as np

from mcmcpdf.card import Card
from mcmcpdf.card.flavours import DEFAULT_FLAVOURS
from mcmcpdf.card.theory import TheorySettings
from mcmcpdf.data import Data, DataSet
from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.theory import build_operator
from mcmcpdf.theory.qcd.coupling import Qcd
from mcmcpdf.theory.qcd.evolution import input_evolution
from mcmcpdf.theory.xspace.grid import Grid

NO_THEORY = np.empty((1, 0))
WITH_CHARM = (*DEFAULT_FLAVOURS, "sbar", "c")
HERA_S = 318.0**2
INCLUSIVE = [DisProcess(current, "reduced", charge) for current in ("NC", "CC") for charge in (1, -1)]


def les_houches(x):
    """The input of the Les Houches benchmark, hep-ph/0204316."""
    dbar = 0.1939875 * x**-0.1 * (1 - x) ** 6
    ubar = (1 - x) * dbar
    valence = x**0.8 * (1 - x) ** 3
    gluon = 1.7 * x**-0.1 * (1 - x) ** 5
    return np.array([gluon, 5.1072 * valence, 3.06432 * valence * (1 - x), ubar, dbar, 0.2 * (ubar + dbar)])


def asymmetric_with_charm(x):
    """The same with s ≠ s̄, and a charm quark with a bump at large x."""
    *others, strange = les_houches(x)
    difference = 0.2 * x**0.5 * (1 - x) ** 6 * (1 - 15 * x)
    charm = 0.03 * x**-0.1 * (1 - x) ** 7 + 0.3 * x**2 * (1 - x) ** 3
    return np.array([*others, strange + difference, strange - difference, charm])


def benchmark_settings(order, scheme="ZM-VFNS", **changes):
    """α_s(2 GeV²) = 0.35, with the charm threshold at the starting scale."""
    common = {"order": order, "scheme": scheme, "q0_squared": 2.0, "m_charm": math.sqrt(2), "m_bottom": 4.5}
    common["m_top"] = 175.0 if scheme == "ZM-VFNS" else None
    at_start = TheorySettings(**common, alpha_s=0.35, electroweak={"m_z": math.sqrt(2)})
    alpha_s = float(Qcd.from_settings(at_start, {}).running_alpha_s(91.1876**2))
    electroweak = {"m_w": 80.377, "sin2_theta_w": 1 - (80.377 / 91.1876) ** 2}
    return TheorySettings(**common, alpha_s=alpha_s, electroweak=electroweak, **changes)


def make_card(parameters=None, pdfs=None, **theory):
    return Card.model_validate(
        {
            "data": {"sets": ["HERA_NC_318GEV_EP-SIGMARED"]},
            "theory": theory,
            "pdfs": pdfs or {flavour: {"A": 1.0, "B": 0.5, "C": 3.0} for flavour in DEFAULT_FLAVOURS},
            "parameters": parameters or {},
        }
    )


def make_set(process, x, q2, y=None):
    """Points with errors of 1%."""
    x, q2 = np.broadcast_arrays(np.array(x, dtype=float), np.array(q2, dtype=float))
    y = np.minimum(q2 / (x * HERA_S), 0.9) if y is None else np.broadcast_to(y, x.shape)
    ones, zeros = np.ones(len(x)), np.zeros(len(x))
    errors = (ones / 100, zeros, zeros, (), np.zeros((len(x), 0)), np.zeros(0, dtype=bool))
    return DataSet("toy", process, {"x": x, "q2": q2, "y": y}, np.arange(len(x)), ones, *errors)


def make_data(processes, x, q2, y=None):
    return Data(tuple(make_set(process, x, q2, y) for process in processes))


def hera_points(q2_values=(3.5, 8.5, 18, 22, 60, 300, 3000, 30000)):
    """x and Q² that span HERA's range."""
    pairs = [(x, q2) for q2 in q2_values for x in np.geomspace(q2 / (0.85 * HERA_S), 0.65, 7)]
    return np.array(pairs).T


def node_values(x, pdfs=les_houches):
    return pdfs(x).reshape(1, -1)


def predict(card, data, pdfs=les_houches):
    operator = build_operator(card, data)
    return operator.apply(node_values(operator.x, pdfs), NO_THEORY)[0][0]


def make_evolution(settings, x_min, flavours=DEFAULT_FLAVOURS):
    return input_evolution(Qcd.from_settings(settings, {}), Grid.reaching(x_min), flavours)
