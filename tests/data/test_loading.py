import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.card.data import DataSettings
from mcmcpdf.data import load_data
from mcmcpdf.errors import InputError
from mcmcpdf.records import pack, unpack
from tests.data.samples import COMMONDATA, CSV, NC, XFITTER, covariance, load, load_text, write


@pytest.fixture
def table(tmp_path):
    return {"path": write(tmp_path / "my.csv", CSV), **NC}


@pytest.mark.parametrize(
    ("common", "own", "rows"),
    [
        ({"q2_min": 120}, {}, [1, 2]),
        ({"x_max": 0.005, "y_max": 0.29}, {}, [1]),
        ({"w2_min": 0.938272**2 + 60 * 499}, {}, [0, 2]),
        ({"q2_min": 1000, "x_min": 0.003}, {"Q2_min": 10}, [1, 2]),
    ],
)
def test_cuts_are_inclusive_and_a_sets_own_limit_wins(table, common, own, rows):
    assert load(table | {"cuts": own}, cuts=common).sets[0].rows.tolist() == rows


def test_cuts_that_cannot_work(table):
    with pytest.raises(InputError, match=r"my: the cuts \(q2_min: 5000\) leave no points"):
        load(table, cuts={"q2_min": 5000})
    with pytest.raises(InputError, match="cannot cut on 'eta'; its variables are: x, q2, y, w2"):
        load(table | {"cuts": {"eta_max": 2}})


def test_a_hadronic_set_takes_only_its_own_cuts(tmp_path):
    (tmp_path / "DYE866P.pineappl.lz4").touch()
    given = {"name": "DYE866_Z0_800GEV_PXSEC", "cuts": {"M2_max": 100, "y_min": 1}}
    [alone], [with_common] = (load(given, grids=tmp_path, cuts=cuts).sets for cuts in ({}, {"y_max": 0.5}))
    assert 0 < len(alone.rows) == len(with_common.rows) < 184
    assert alone.kinematics["m2"].max() <= 100 and alone.kinematics["y"].min() >= 1


def test_sources_are_shared_by_name(tmp_path, table):
    other = CSV.replace("corr_scale", "corr_other").replace("0.00", "0.000").replace("0.032", "0.05")
    data = load(table, {"path": write(tmp_path / "other.csv", other), **NC})
    assert data.sources == ("lumi", "scale", "other")
    np.testing.assert_allclose(covariance(data)[:3, 3:], 0.02**2 * np.outer(data.values[:3], data.values[3:]))
    with pytest.raises(InputError, match="the source 'Lumi' is 'lumi' in my"):
        load(table, {"path": write(tmp_path / "other.csv", other.replace("lumi", "Lumi")), **NC})


def test_commondata_sources_of_type_corr_stay_within_their_set(tmp_path):
    own = COMMONDATA | {"errors.yaml": COMMONDATA["errors.yaml"].replace("type: lumi", "type: CORR")}
    other = own | {"data.yaml": "data_central: [2, 3, 4]"}
    data = load({"path": write(tmp_path / "ONE", own)}, {"path": write(tmp_path / "TWO", other)})
    assert len(data.sources) == 3


def test_the_same_measurement_twice_is_refused_in_any_format(tmp_path, table):
    for again in (table, {"path": write(tmp_path / "copy.dat", XFITTER)}):
        with pytest.raises(InputError, match=r"data.sets\[1\] .* repeats the points of data.sets\[0\]"):
            load(table, again)


def test_a_changed_file_is_read_again_and_a_moved_one_is_the_same(tmp_path, table):
    before = load(table)
    moved = load({"path": write(tmp_path / "renamed.csv", CSV), **NC})
    assert moved.fingerprint() == before.fingerprint() == unpack(pack(before)).fingerprint()
    assert load(table | {"lepton": "e-"}).fingerprint() != before.fingerprint()
    write(table["path"], CSV.replace("1.25", "1.26"))
    assert load(table).values[0] == 1.26


def test_sets_are_read_through_map_and_the_first_fault_wins(tmp_path, table):
    def backwards(function, tasks):
        return [function(task) for task in list(tasks)[::-1]][::-1]

    settings = DataSettings(sets=[table, {"path": tmp_path / "first.dat"}, {"path": tmp_path / "second.dat"}])
    with pytest.raises(InputError, match=r"first\.dat: no such file"):
        load_data(settings, backwards)


def test_asymmetries_and_negative_values_keep_absolute_errors(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.pineappl", name)
    asymmetry = {"path": write(tmp_path / "a.csv", "eta,value,error\n1,0.1,0.01\n"), "grids": ["a", "b"]}
    negative = {"path": write(tmp_path / "n.csv", CSV.replace(",1.0,", ",-1.0,")), **NC}
    data = load(asymmetry | {"operation": "asymmetry"}, negative, grids=tmp_path)
    assert data.absolute.tolist() == [True, False, True, False]


def test_nuclear_sources_cost_only_their_rank(tmp_path):
    (tmp_path / "DYE605.pineappl.lz4").touch()
    data = load("DYE605_Z0_38P8GEV_DW_PXSEC", grids=tmp_path)
    [original] = data.sets
    assert len(original.sources) == 1000 and len(data.sources) < 60
    exact = np.diag(original.diagonal_variance) + original.correlated @ original.correlated.T
    np.testing.assert_allclose(np.linalg.solve(exact, covariance(data)).trace(), data.points, atol=1e-5)
    assert data.correlated_scaled.any(axis=0).sum() == 1


def test_compression_keeps_correlations_between_sets():
    data = load(
        *({"name": f"{name}_NC_NOTFIXED_D_EM-F2", "variant": "legacy_dw"} for name in ("SLAC", "BCDMS"))
    )
    first, second = (one.correlated[:, ["DEUTERON" in name for name in one.sources]] for one in data.sets)
    assert len(data.sources) < 100
    np.testing.assert_allclose(covariance(data)[data.slices[0], data.slices[1]], first @ second.T, atol=1e-10)


@given(seed=st.integers(0, 1000), key=st.sampled_from(["covariance", "added_covariance"]))
def test_a_users_covariance_is_reproduced_after_cuts(tmp_path_factory, seed, key):
    folder, random = tmp_path_factory.getbasetemp(), np.random.default_rng(seed)
    root = random.normal(size=(3, 5)) * 10.0 ** random.integers(-5, 0, (3, 1))
    np.savetxt(folder / "matrix.txt", root @ root.T)
    plain, data = (
        load_text(folder, CSV, cuts={"q2_min": 100}, **keys) for keys in ({}, {key: folder / "matrix.txt"})
    )
    expected = (root @ root.T)[1:, 1:] + (covariance(plain) if key == "added_covariance" else 0)
    np.testing.assert_allclose(covariance(data), expected, rtol=1e-9)
    assert (data.uncorrelated_fixed > 0).all()
    assert data.statistical.any() == (key == "added_covariance")


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ("4,1\n1,4", "2 rows for a set of 3 points"),
        ("4,1,0\n1,4\n0,0,4", "line 2: 2 columns"),
        ("4,1,0\n2,4,0\n0,0,4", "not symmetric"),
        ("4,0,0\n0,-4,0\n0,0,4", "line 2: the variance on the diagonal is negative"),
        ("4,5,0\n5,4,0\n0,0,4", "a correlation lies outside"),
        ("4,3,3\n3,4,-3\n3,-3,4", "negative eigenvalue"),
        ("4,4,0\n4,4,0\n0,0,4", "singular"),
        ("1,0.5,0\n0.5,1,0\n0,0,1", "a correlation matrix"),
    ],
)
def test_a_bad_covariance_is_refused(tmp_path, matrix, message):
    with pytest.raises(InputError, match=f"matrix.csv.*{message}"):
        load_text(tmp_path, CSV, covariance=write(tmp_path / "matrix.csv", matrix))


def test_a_set_published_as_eigenvectors_gets_a_diagonal(tmp_path):
    errors = "definitions:\n" + "".join(f"  {key}: {{treatment: ADD, type: CORR}}\n" for key in "abc")
    errors += "bins: [{a: 2, b: 1, c: 0}, {a: 0, b: 3, c: 1}, {a: -1, b: 0, c: 2}]"
    data = load({"path": write(tmp_path / "MINE", COMMONDATA | {"errors.yaml": errors})})
    np.testing.assert_allclose(covariance(data), [[5, 3, -2], [3, 10, 2], [-2, 2, 5]])
    assert (data.uncorrelated_fixed > 0).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.1\n1.2\n", "2 K-factors for 3 points"),
        ("1\n0\n1\n", "K-factor 2 is zero; it must be positive"),
        ("1\n-1\n1\n", "line 2: .* negative"),
        ("1 1.1\n", "one K-factor on"),
    ],
)
def test_bad_k_factors_are_refused(tmp_path, text, message):
    (tmp_path / "a.pineappl.lz4").touch()
    given = {"path": write(tmp_path / "my.csv", CSV), "grids": "a", "k_factors": write(tmp_path / "k", text)}
    with pytest.raises(InputError, match=message):
        load(given, grids=tmp_path)


@pytest.mark.parametrize("experiment", ["BCDMS", "SLAC"])
def test_mixed_variants_keep_their_shared_sources(experiment):
    def with_proton(variant):
        name = f"{experiment}_NC_NOTFIXED_{{}}_EM-F2".format
        data = load({"name": name("P"), "variant": variant}, {"name": name("D"), "variant": "legacy_dw"})
        return covariance(data)[data.slices]

    assert with_proton("legacy").all()
    np.testing.assert_allclose(with_proton("legacy"), with_proton("legacy_dw"), rtol=1e-4)


def test_two_forms_of_one_measurement_are_refused():
    with pytest.raises(InputError, match="two forms of one measurement"):
        load(
            {"name": "NMC_NC_NOTFIXED_P_EM-SIGMARED", "variant": "legacy"}, "NMC_NC_NOTFIXED_P_EM-F2-HEPDATA"
        )
