"""Evolution against the Les Houches tables and the sum rules."""

import csv
import math
from itertools import groupby

import numpy as np
import pytest

from mcmcpdf.card.theory import TheorySettings
from mcmcpdf.theory.xspace.convolution import gauss_legendre
from tests.theory.toy import benchmark_settings, make_evolution, node_values

COLUMNS = {
    "u_v": {"uv": 1},
    "d_v": {"dv": 1},
    "L_m": {"dbar": 1, "ubar": -1},
    "L_p": {"dbar": 2, "ubar": 2},
    "s_v": {"sv": 1},
    "s_p": {"s": 1, "sbar": 1},
    "c_p": {"c": 1, "cbar": 1},
    "b_p": {"b": 1, "bbar": 1},
    "g": {"g": 1},
}


def evolved(evolution, weights, x, q2=1e4):
    at_nodes = evolution.pdfs(list(weights), q2, values=node_values(evolution.grid.x))[..., 0]
    return evolution.grid.interpolation(np.array(x)) @ (list(weights.values()) @ at_nodes)


def test_all_les_houches_tables(shared):
    with (shared / "reference" / "les-houches.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if float(row["x"]) <= 0.7]
    tables = groupby(rows, lambda row: (row["order"], row["scheme"], float(row["mur2_over_muf2"])))
    for (order, scheme, ratio), table in tables:
        table = list(table)
        settings = benchmark_settings(order, f"ZM-{scheme}", renormalisation_scale=math.sqrt(ratio))
        evolution = make_evolution(settings, 1e-7)
        for column, weights in COLUMNS.items():
            if table[0][column]:
                found = evolved(evolution, weights, [float(row["x"]) for row in table])
                expected = [float(row[column]) for row in table]
                np.testing.assert_allclose(found, expected, rtol=1e-4, err_msg=f"{order} {scheme} {column}")


@pytest.mark.parametrize(
    ("order", "scheme", "ratio", "gluon", "valence"),
    [
        ("LO", "ZM-VFNS", 1, [1327.2, 7.7728, 0.00035241], [5.8771e-05, 0.2208, 0.022643]),
        ("NLO", "ZM-FFNS4", 2, [1091.1, 8.0188, 0.00040836], [9.296e-05, 0.22595, 0.021779]),
        ("NNLO", "ZM-FFNS4", 0.5, [924.73, 8.1589, 0.00038824], [0.00017912, 0.23106, 0.019867]),
        ("NNLO", "ZM-VFNS", 1, [996.94, 7.7912, 0.0003708], [0.00015978, 0.23244, 0.019486]),
    ],
)
def test_published_figures(order, scheme, ratio, gluon, valence):
    """x g and x uv at x = 1e-7, 0.01 and 0.7, from hep-ph/0204316 and hep-ph/0511119."""
    evolution = make_evolution(
        benchmark_settings(order, scheme, renormalisation_scale=math.sqrt(ratio)), 1e-7
    )
    np.testing.assert_allclose(evolved(evolution, {"g": 1}, [1e-7, 0.01, 0.7]), gluon, rtol=1e-4)
    np.testing.assert_allclose(evolved(evolution, {"uv": 1}, [1e-7, 0.01, 0.7]), valence, rtol=1e-4)


@pytest.mark.parametrize("order", ["LO", "NLO", "NNLO"])
def test_momentum_and_quark_numbers_are_conserved(order):
    evolution = make_evolution(TheorySettings(order=order), 1e-9)
    points, weights = gauss_legendre(200)
    x = 1e-9 ** (points**2)
    measure = -2 * math.log(1e-9) * points * weights  # dx / x
    for q2 in (1.9, 10, 1e4):
        assert measure * x @ evolved(evolution, {"g": 1, "singlet": 1}, x, q2) == pytest.approx(1, abs=3e-4)
        assert measure @ evolved(evolution, {"uv": 1}, x, q2) == pytest.approx(2, abs=3e-4)
        assert measure @ evolved(evolution, {"dv": 1}, x, q2) == pytest.approx(1, abs=3e-4)
