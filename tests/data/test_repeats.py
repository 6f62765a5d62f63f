"""The same data twice, and correlated data apart."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.errors import InputError
from tests.data.samples import CSV, NC, XFITTER, covariance, load, load_text, write

X, Q2 = np.geomspace(0.01, 0.4, 12), np.geomspace(200, 20000, 12)
Y = Q2 / X / 318**2
TRUTH = 1 - X
REPEATS = r"data.sets\[1\] .* repeats the points of data.sets\[0\]"


def table(path, values, errors=3.0, y=Y, digits=4, **keys):
    rows = np.column_stack(np.broadcast_arrays(X, Q2, y, values, errors))
    np.savetxt(path, rows, f"%.{digits}g", ",", header="x,Q2,y,value,stat %")
    return {"path": path, **NC, **keys}


def measured(random):
    return TRUTH * (1 + 0.03 * random.normal(size=len(X)))


# σ_r to d²σ/dx dQ² in pb/GeV², as in arXiv:1506.06042.
TO_NC = 0.3894e9 * 2 * np.pi / 137**2 * (1 + (1 - Y) ** 2) / X / Q2**2
TO_CC = 0.3894e9 * 1.1664e-5**2 / (2 * np.pi * X) / (1 + Q2 / 80.4**2) ** 2


@pytest.mark.parametrize(
    ("factor", "errors", "first", "second"),
    [
        (1, 5.0, {}, {}),
        (1000, 5.0, {}, {"k_factors": 1000}),
        (TO_NC, 5.0, {}, {"observable": "differential"}),
        (TO_NC * (1 + np.log(Q2) ** 2 / 400), 3.0, {}, {"observable": "differential"}),
        (TO_CC, 5.0, {"current": "CC"}, {"current": "CC", "observable": "differential"}),
        (TO_CC * Q2 / Y, 5.0, {"current": "CC"}, {"current": "CC", "observable": "differential_xy"}),
        (1 + Y**2 / 100, 5.0, {}, {"observable": "F2", "lepton": None}),
    ],
    ids=["rounded", "unit", "NC", "running coupling", "CC", "CC in y", "F2"],
)
def test_one_measurement_in_two_forms(tmp_path, factor, errors, first, second):
    values = measured(np.random.default_rng(1))
    with pytest.raises(InputError, match=REPEATS):
        load(
            table(tmp_path / "a.csv", values, **first),
            table(tmp_path / "b.csv", values * factor, errors, digits=3, **second),
        )


@given(seed=st.integers(0, 10**6))
def test_independent_measurements_of_the_same_points_pass(tmp_path_factory, seed):
    folder, random = tmp_path_factory.getbasetemp(), np.random.default_rng(seed)
    assert load(*(table(folder / f"{name}.csv", measured(random)) for name in "ab")).points == 24


@pytest.mark.parametrize(
    "keys", [{"lepton": "e-"}, {"polarisation": 0.8}, {"y": Y / 2}, {"target": "deuteron"}]
)
def test_equal_values_of_different_things_pass(tmp_path, keys):
    assert load(table(tmp_path / "a.csv", TRUTH), table(tmp_path / "b.csv", TRUTH, **keys)).points == 24


def test_a_few_repeated_rows_are_named_and_can_be_excluded(tmp_path):
    values, others = (measured(np.random.default_rng(seed)) for seed in (1, 2))
    others[[3, 4, 9]] = values[[3, 4, 9]]
    first, second = table(tmp_path / "a.csv", values), table(tmp_path / "b.csv", others)
    with pytest.raises(InputError, match=re.escape("exclude: [3-4, 9]")):
        load(first, second)
    assert load(first, second | {"exclude": ["3-4", 9]}).points == 21


def test_rows_twice_in_one_table(tmp_path):
    text = CSV + "".join(CSV.splitlines(keepends=True)[2:])
    with pytest.raises(InputError, match=r"row 4 repeats 2, 5 repeats 3, .* exclude: \[3-4\]"):
        load_text(tmp_path, text)


def test_a_distribution_and_its_normalised_form(tmp_path):
    for name in ("bins", "total"):
        write(tmp_path / f"{name}.pineappl", name)
    values = measured(np.random.default_rng(1))
    plain = {"path": table(tmp_path / "a.csv", values)["path"], "grids": "bins"}
    normalised = {"path": table(tmp_path / "b.csv", values / 7, 2.0)["path"], "grids": ["bins", "total"]}
    with pytest.raises(InputError, match=REPEATS):
        load(plain, normalised | {"operation": "ratio"}, grids=tmp_path)


def with_sources(text, names):
    """The sample as other points, with a further source for each name."""
    return re.sub(r"(?m)^(\d.*)$", r"\1" + ",0.001" * len(names), text).replace(
        ":add", ":add" + "".join(f",corr_{name}" for name in names)
    )


def test_sources_under_other_names_are_refused_until_the_card_speaks(tmp_path):
    names = ", ".join(f"'sys{number}'" for number in range(10))
    text = XFITTER.replace("= 9", "= 19").replace("5*'Error'", "15*'Error'").replace("false", "11*false")
    text = re.sub(r"(?m)^(\d.*)$", r"\1" + " 0.001" * 10, text.replace("'scale:A'", f"'scale:A', {names}"))
    first = {"path": write(tmp_path / "first.dat", text)}
    ours = with_sources(CSV, [f"d{number}" for number in range(10)])
    second = {"path": write(tmp_path / "second.csv", ours), **NC, "lepton": "e-"}
    with pytest.raises(InputError, match=r"both have 12 sources.* sources_as_in: 'sample'"):
        load(first, second)
    assert len(load(first, second | {"sources": "as_named"}).sources) == 22
    for keys in ({"sources_as_in": "sample"}, {"sources": {"d*": "sys*"}}):
        assert len(load(first, second | keys).sources) == 12
    with pytest.raises(InputError, match="sources names 'e1', which is none of its sources"):
        load(first, second | {"sources": {"e1": "sys1"}})


def test_the_two_published_copies_of_hera(shared):
    charged = {"path": shared / "data" / "hera2" / "HERA1+2_CCep-thexp.dat"}
    with pytest.raises(InputError, match=REPEATS):
        load("HERA_CC_318GEV_EP-SIGMARED", charged)
    with pytest.raises(InputError, match="two forms of one measurement"):
        load({"path": shared / "data" / "hera1" / "H1ZEUS_CC_e+p_HERA1.0.dat"}, charged)
    mixed, plain = (
        load("HERA_CC_318GEV_EM-SIGMARED", neutral)
        for neutral in (
            {"path": charged["path"].with_name("HERA1+2_NCep_820-thexp.dat")},
            "HERA_NC_300GEV_EP-SIGMARED",
        )
    )
    assert mixed.sources == plain.sources
    np.testing.assert_allclose(covariance(mixed), covariance(plain), rtol=1e-4, atol=1e-10)


def test_one_experiment_in_two_formats(shared):
    proton = {"path": shared / "data" / "xfitter-more" / "BCDMS_F2p.100gev.dat"}
    name = "BCDMS_NC_NOTFIXED_{}_EM-F2".format
    with pytest.raises(InputError, match="two forms of one measurement"):
        load(proton, {"name": name("P") + "-HEPDATA", "variant": "rqcd"})
    deuteron = {"name": name("D"), "variant": "legacy"}
    with pytest.raises(InputError, match="both are BCDMS's"):
        load(proton, deuteron)
    data = load(proton | {"sources": {"bcdms_na": "BCDMSNORM"}}, deuteron)
    np.testing.assert_allclose(
        covariance(data)[data.slices], 0.03**2 * np.outer(*(one.values for one in data.sets))
    )
