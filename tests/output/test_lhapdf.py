"""Exported sets, as real LHAPDF 6 reads them."""

import numpy as np
import pytest

from mcmcpdf import Ensemble
from mcmcpdf.output.lhapdf.export import export_set
from mcmcpdf.output.lhapdf.writer import write_set
from mcmcpdf.studies.export.fit_tables import fit_tables
from mcmcpdf.studies.members import hessian_members, sample_members
from tests.output.examples import examples

pytestmark = pytest.mark.lhapdf
lhapdf = pytest.importorskip("lhapdf", reason="needs LHAPDF 6, from conda-forge")

PARTONS = [-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 21]
X = np.concatenate([np.geomspace(1.1e-7, 0.1, 9), np.linspace(0.23, 0.7, 6)])
THEORIES = {
    "LO": {},
    "NLO, starting on the threshold": {"order": "NLO", "q0_squared": 1.43**2},
    "NNLO with top": {"order": "NNLO", "m_top": 173.0},
    "four flavours": {"order": "NLO", "scheme": "ZM-FFNS4"},
}


@pytest.fixture
def sets(tmp_path):
    lhapdf.setVerbosity(0)
    lhapdf.setPaths([str(tmp_path), *lhapdf.paths()[-1:]])
    return tmp_path


def table(member, x, scales, partons=PARTONS):
    return np.array([[[member.xfxQ(parton, each, q) for each in x] for q in scales] for parton in partons])


def assert_members_match(ensemble, members, masses):
    """To 1e-3 of each value. Near a zero, the value at a 10% higher Q or a 10% lower x sets the scale."""
    lowest = ensemble.card.theory.q0_squared**0.5
    near = np.outer(masses, [0.98, 1 - 1e-6, 1 + 1e-6, 1.03, 1.2]).ravel()
    scales = np.concatenate([np.geomspace(1.001 * lowest, 9900, 7), near[near > lowest]])
    ours = ensemble.xf(PARTONS, X, scales[:, None] ** 2)
    size = np.maximum.reduce([abs(ours), abs(ensemble.xf(PARTONS, 0.9 * X, 1.21 * scales[:, None] ** 2))])
    for row, member in enumerate(members):
        assert (abs(table(member, X, scales) - ours[row]) / (size[row] + 1e-6)).max() < 1e-3
        np.testing.assert_allclose(
            [member.alphasQ(q) for q in scales], ensemble.alpha_s(scales**2)[row], rtol=1e-4
        )


@pytest.mark.parametrize("theory", THEORIES)
def test_values_off_the_knots_and_on_both_sides_of_thresholds(with_theory, sets, theory):
    ensemble, name = with_theory(2, **THEORIES[theory]), f"set{list(THEORIES).index(theory)}"
    write_set(fit_tables(sample_members(ensemble)), sets / name, "A test: with 'quotes' # and more")
    assert_members_match(ensemble, lhapdf.mkPDFs(name)[1:], [1.43, 4.5, 173])
    central = lhapdf.mkPDF(name, 0)
    assert central.orderQCD == ensemble.card.theory.loops - 1
    assert (central.xMin, central.q2Max, central.quarkThreshold(5)) == (1e-7, 1e8, 4.5)


def test_each_member_has_its_own_coupling_and_masses(free_theory, with_theory, sets):
    write_set(fit_tables(sample_members(free_theory)), sets / "free", "")
    for theta, member in zip(free_theory.theta, lhapdf.mkPDFs("free")[1:], strict=True):
        fixed = with_theory(1, order="NLO", alpha_s=theta[3], m_charm=theta[4]).posterior
        assert_members_match(Ensemble(fixed, theta[:3]), [member], [theta[4]])
    expected = np.vstack([free_theory.theta.mean(axis=0), free_theory.theta])[:, 3:]
    found = [(member.alphasQ(91.1876), member.quarkMass(4)) for member in lhapdf.mkPDFs("free")]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("kind", ["posterior", "replicas", "hessian", "compact"])
def test_uncertainties_and_sum_rules(result, sets, kind):
    export_set(result, sets, kind, kind, 12 if kind in ("posterior", "replicas") else None)
    members, x = lhapdf.mkPDFs(kind), np.array([3e-4, 0.02, 0.3])
    values = np.array([table(member, x, [7], [21])[0, 0] for member in members])
    theirs = [lhapdf.getPDFSet(kind).uncertainty(column.tolist()) for column in values.T]
    ensemble = {
        "posterior": result.thinned(12),
        "replicas": result.replicas.thinned(12),
        "compact": result,
    }.get(kind)
    if ensemble:
        samples = ensemble.xf("g", x, 49)
        expected = samples.mean(axis=0), samples.std(axis=0, ddof=1)
    else:
        samples = hessian_members(result.posterior, result.fit).ensemble.xf("g", x, 49)
        expected = samples[0], np.linalg.norm(samples[1::2] - samples[2::2], axis=0) / 2
    np.testing.assert_allclose([each.central for each in theirs], expected[0], rtol=1e-3)
    np.testing.assert_allclose([each.errsymm for each in theirs], expected[1], rtol=0.01)

    nodes, weights = np.polynomial.legendre.leggauss(120)
    x, weights = 1e-7 ** ((1 + nodes) / 2), weights * np.log(1e7) / 2
    for member in (members[0], members[1], members[-1]):
        xf = dict(zip(PARTONS, table(member, x, [3, 20]), strict=True))
        sums = [sum(xf.values()) * x @ weights, (xf[2] - xf[-2]) @ weights / 2, (xf[1] - xf[-1]) @ weights]
        np.testing.assert_allclose(sums, 1, atol=5e-4)


def test_the_tutorials_example(result, sets, monkeypatch):
    monkeypatch.chdir(sets)
    export_set(result, sets / "sets", "MyFit", count=3)
    (code,) = [code for _, code in examples("tutorial.md") if "import lhapdf" in code]
    exec(code, names := {})
    assert names["gluon"].errsymm > 0
