"""HEPData's downloads: invented ones in both formats, and real ones against nnpdf-data."""

import re

import numpy as np
import pytest
import yaml

from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.errors import InputError
from tests.data.samples import HEPDATA_CSV, HEPDATA_YAML, assert_is_the_sample, load, write

pytestmark = pytest.mark.usefixtures("no_cache")

COLUMNS = {"sys,lumi*": "corr_lumi", "sys,scale": "corr_scale:add"}


def load_hepdata(folder, *texts, columns=COLUMNS, **keys):
    paths = [write(folder / f"Table{index}", text) for index, text in enumerate(texts)]
    return load({"path": paths, "columns": columns, **keys})


@pytest.mark.parametrize(
    "text",
    [HEPDATA_CSV, HEPDATA_YAML, HEPDATA_CSV.replace("\n\n", "\n,,,\n").replace("\n", "\r\n")],
    ids=range(3),
)
def test_both_formats_give_the_sample(tmp_path, text):
    assert_is_the_sample(load_hepdata(tmp_path, text))


def test_tables_are_joined_and_an_error_that_one_lacks_is_zero_there(tmp_path):
    other = (
        HEPDATA_YAML.replace("0.002", "0.003").replace("sys,scale", "sys,uncor2").replace("1.0\n", "1.1\n")
    )
    data = load_hepdata(tmp_path, HEPDATA_CSV, other.replace("value: 0.5", "value: '-'"))
    np.testing.assert_allclose(data.correlated_fixed[:, 1], [0.005, 0.003, -0.004, 0, 0])
    np.testing.assert_allclose(data.correlated_scaled[:, 0], data.values * 0.02)


def suggested_columns(read):
    with pytest.raises(InputError) as refusal:
        read()
    return [yaml.safe_load(line) for line in re.findall(r"columns: (\{.*?\})", str(refusal.value))]


def test_the_message_gives_the_cards_lines_for_errors(tmp_path):
    [columns] = suggested_columns(lambda: load_hepdata(tmp_path, HEPDATA_CSV, columns={}))
    assert list(columns) == ["sys,luminosity of 2 PCT", "sys,scale"]
    assert len(load_hepdata(tmp_path, HEPDATA_CSV, columns=columns).sources) == 1


def test_the_message_gives_the_cards_lines_for_the_measurement(tmp_path):
    both = HEPDATA_CSV + "\n" + HEPDATA_CSV.replace("E+ P --> E+ X", "E+ DEUT --> E+ X")
    choices = suggested_columns(lambda: load_hepdata(tmp_path, both))
    loaded = [load_hepdata(tmp_path, both, columns=COLUMNS | choice) for choice in choices]
    assert [(data.points, data.sets[0].process.target) for data in loaded] == [(3, "proton"), (3, "deuteron")]
    with pytest.raises(InputError, match="measure different things"):
        load_hepdata(tmp_path, both, columns=COLUMNS | {"SIG*": "value"})


def test_y_from_the_energy_and_an_error_from_a_column_of_its_own(tmp_path):
    extra = (
        "- header: {name: other, units: PCT}\n  values: [{value: 1}, {value: 2}, {value: 0}, {value: 3}]\n"
    )
    text = HEPDATA_YAML.replace("independent_variables", extra + "independent_variables")
    columns = COLUMNS | {"other": "corr_other", "y": "ignore"}
    data = load_hepdata(tmp_path, text, columns=columns)
    np.testing.assert_allclose(data.correlated_scaled[:, -1], [0.0125, 0.02, 0.015])
    np.testing.assert_allclose(data.sets[0].kinematics["y"], np.array([30000, 24000, 37500]) / 318**2)


def test_a_hadronic_table_keeps_its_variables(tmp_path):
    (tmp_path / "z.pineappl").touch()
    text = "#: RE,P P --> Z0 X\nABS(YRAP) LOW,ABS(YRAP) HIGH,D(SIG)/DYRAP [PB],error +,error -\n"
    text += "0,1,130,3,-1\n1,2,90,2,-2\n"
    data = load(
        {"path": write(tmp_path / "z.csv", text), "grids": "z", "cuts": {"abs_yrap_max": 1}}, grids=tmp_path
    )
    assert (data.values.tolist(), data.uncorrelated_fixed.tolist()) == ([130], [2])


@pytest.mark.parametrize(
    ("old", "new", "keys", "message"),
    [
        ("", "", {"target": "deuteron"}, "the file's target is proton, but the card's is deuteron"),
        ("E+ P", "E+ FE", {}, "what the target of 'E+ FE --> E+ X' is"),
        ("SIG(REDUCED)", "G1", {}, "needs a polarised target"),
        ("SIG(REDUCED)", "SIG", {}, "say in the card what this set measures"),
        ("#: RE", "#: POL,-0.27\n#: RE", {}, "give the beam's polarisation in the card"),
        ("1.25", "<1.25", {}, "line 9: column 'SIG(REDUCED)' is '<1.25'"),
        (
            "(REDUCED)",
            " [10**-3]",
            {"columns": COLUMNS | {"SIG": "value"}, "observable": "F2"},
            "not understood as a unit",
        ),
        ("stat -", "ignore", {}, "'stat +' lacks its other side"),
    ],
)
def test_what_a_table_leaves_open_is_refused(tmp_path, old, new, keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_hepdata(tmp_path, HEPDATA_CSV.replace(old, new), **keys)


@pytest.mark.parametrize(
    ("file", "keys", "name", "variant", "points"),
    [
        ("NMC*", {"columns": {"sys": "corr_sys"}}, "NMC_NC_NOTFIXED_P_EM-F2-HEPDATA", None, 11),
        (
            "BCDMS*",
            {"columns": {"sys": "corr_sys", "sys,There is*": "corr_norm"}},
            "BCDMS_NC_NOTFIXED_P_EM-F2-HEPDATA",
            "rzero",
            15,
        ),
    ],
)
def test_real_tables_agree_with_nnpdf_data_point_by_point(shared, file, keys, name, variant, points):
    [ours] = load({"path": next((shared / "data" / "hepdata").glob(file)), **keys}).sets
    x = ours.kinematics["x"][0]
    [theirs] = load({"name": name, "variant": variant, "cuts": {"x_min": x, "x_max": x}}).sets
    assert len(ours.values) == points and (ours.process.quantity, ours.process.target) == ("F2", "proton")
    theirs = theirs.select(np.argsort(theirs.kinematics["q2"]))
    np.testing.assert_allclose(ours.kinematics["q2"], theirs.kinematics["q2"])
    np.testing.assert_allclose([ours.values, ours.statistical], [theirs.values, theirs.statistical])
    np.testing.assert_allclose(ours.correlated[:, 0], theirs.correlated[:, 0])
    # BCDMS's normalisation is 3%, as the table's label says. nnpdf-data 4.1.5 has 3 times the value.
    np.testing.assert_allclose(ours.correlated[:, 1:] / ours.values[:, None], 0.03)


def test_a_real_table_with_bins_and_missing_cells(shared):
    [ours] = load({"path": next((shared / "data" / "hepdata").glob("EMC*csv")), "target": "proton"}).sets
    [theirs] = load({"name": "EMC_NC_250GEV_EM-F2C", "variant": "rzero"}).sets
    assert vars(ours.process) == vars(DisProcess("NC", "F2", 1, flavour="charm"))
    for name in ("x", "q2"):
        np.testing.assert_allclose(ours.kinematics[name], theirs.kinematics[name])
    # NNPDF multiplies by 0.82, for a later branching ratio of charm to muons.
    np.testing.assert_allclose(0.82 * ours.values, theirs.values)
