"""Titles, units, sides and encodings of a user's own table, and tables that are written."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcmcpdf.card.data import DataSettings, SetSettings
from mcmcpdf.data import load_data
from mcmcpdf.data.formats.table_writer import write_table
from mcmcpdf.errors import InputError
from mcmcpdf.records import digest
from tests.data.samples import CSV, NC, assert_is_the_sample, covariance, load, load_text, write

pytestmark = pytest.mark.usefixtures("no_cache")

UP_AND_DOWN = """\
x,Q2,y,value,{},{},{},{},{},{},corr_scale:add
0.002,60,0.3,1.25,0.03,-0.02,1.2,2.0,3,{minus}1,0.005
0.005,120,0.24,1.0,0.02,-0.02,1.5,1.5,2,{minus}2,0.003
0.032,1200,0.37,0.5,0.02,-0.01,4,0,1.5,{minus}2.5,-0.004
"""


@pytest.mark.parametrize(
    "title",
    [
        *("corr_lumi (percent)", "corr_lumi [PCT]", "corr_lumi_pct", "corr_lumiPct", "corr_lumi in %"),
        *("corr lumi, per cent", "%corr_lumi", "corr_lumi (rel., %)", "corr_lumi_rel[%]", "pct_corr_lumi"),
        *("corr_lumi (in percent)", "corr_lumi ±%", "corr_{lumi} %", "correlated_lumi-perc", "corr_lumi/%"),
    ],
)
def test_percent_however_it_is_spelled(tmp_path, title):
    assert_is_the_sample(load_text(tmp_path, CSV.replace("corr_lumi %", f'"{title}"')))


def test_other_relative_units(tmp_path):
    text = CSV.replace("lumi %", "lumi (per mille)").replace(",2,0.0", ",20,0.0").replace(",2,-", ",20,-")
    assert_is_the_sample(load_text(tmp_path, text))


@pytest.mark.parametrize("minus", ["-", ""], ids=["shifts", "sizes"])
@pytest.mark.parametrize(
    ("up", "down"),
    [("{} +", "{} -"), ("{}_up", "{}_down"), ("{}Up", "{}Down"), ("+{}", "−{}"), ("{} (plus)", "{} (minus)")],
)
def test_two_sides_are_one_error(tmp_path, up, down, minus):
    errors = [("stat", ""), ("uncor", " %"), ("corr_lumi", " %")]
    titles = [side.format(name) + unit for name, unit in errors for side in (up, down)]
    assert_is_the_sample(load_text(tmp_path, UP_AND_DOWN.format(*titles, minus=minus)))


@pytest.mark.parametrize(
    ("titles", "message"),
    [
        ("corr_lumi_rel,corr_b", "is relative, but to what scale"),
        ("corr_lumi (fraction),corr_b", "is relative, but to what scale"),
        ("corr_lumi (%) (abs),corr_b", "both absolute and relative"),
        ("corr_lumi (x1e-3),corr_b", "'x1e-3' is not understood as a unit"),
        ("corr_lumi_x100,corr_b", "'x100' looks like a unit or a side"),
        ("corr_lumi_pb,corr_b", "'pb' is not understood as a unit"),
        ("corr_pct_lumi,corr_b", "'pct' looks like a unit or a side"),
        ("corr_lumi_2sigma %,corr_b", "'2sigma' looks like"),
        ("corr_lumi_up %,corr_b", "'lumi' needs one up and one down column, but has up"),
        ("corr_lumi_hi %,corr_lumi_lo", "look like the two sides of one error"),
        ("corr_lumiup %,corr_lumidown", "look like the two sides of one error"),
        ("corr_lumi,corr_b", "the errors in column 'corr_lumi' dwarf their values. If they are in percent"),
    ],
)
def test_a_doubtful_title_is_refused(tmp_path, titles, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_text(tmp_path, CSV.replace("corr_lumi %,corr_scale:add", titles))


def test_names_that_only_look_like_marks(tmp_path):
    text = CSV.replace("corr_lumi %,corr_scale:add", "corr_{pile_up} (abs),corr_pileup_low-Q2 (2016):theory")
    data = load_text(tmp_path, text)
    assert data.sources == ("pile_up", "pileup_low-Q2_(2016)")
    assert data.theoretical.tolist() == [False, True]
    np.testing.assert_allclose(data.correlated_scaled[:, 0], 2)


def test_cross_sections_are_converted_to_picobarns(tmp_path):
    table = "x,Q2,y,value [fb/GeV^2],stat,uncor (nb GeV^-2)\n0.1,1000,0.1,500,20,1e-5\n"
    data = load_text(tmp_path, table, observable="differential")
    np.testing.assert_allclose(
        [data.values, data.statistical, data.uncorrelated_scaled], [[0.5], [0.02], [0.01]]
    )
    with pytest.raises(InputError, match="it must convert to pb/GeV²"):
        load_text(tmp_path, table.replace("fb/GeV^2", "fb"), observable="differential")


def test_the_card_renames_columns_and_their_marks_carry_over(tmp_path):
    text = UP_AND_DOWN.format(
        "e1 +", "e1 -", "sys+ (%)", "sys- (%)", "s_lumi up %", "s_lumi down %", minus="-"
    )
    text = text.replace("x,Q2,y,value", "xB,Q**2,y,Cross section")
    columns = {"xB": "x", "cross  Section": "value", "e1": "stat", "sys": "uncor", "s_*": "corr_*"}
    assert_is_the_sample(load_text(tmp_path, text, columns=columns))
    with pytest.raises(InputError, match="columns names 'e2', which is no column here"):
        load_text(tmp_path, text, columns=columns | {"e2": "ignore"})
    with pytest.raises(InputError, match="columns calls 'xB' 'z', which is not known"):
        load_text(tmp_path, text, columns=columns | {"xB": "z"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_excel_saves(tmp_path, encoding):
    text = CSV.replace("x,Q2", 'note,x,"Q²\n[GeV²]"').replace("\n0", '\n"café, µ\n# ±\n",0')
    (tmp_path / "saved.csv").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert_is_the_sample(load({"path": tmp_path / "saved.csv", **NC}))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\x14\x00", "a workbook or a zip archive; save the sheet as CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "a workbook or a zip archive; save the sheet as CSV"),
        (b"\x04\x22\x4d\x18\x60\x00", "this is a PineAPPL grid"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "a Git LFS pointer"),
        (b"", "the file is empty"),
        (
            CSV.replace(":add", ":add,note").replace("0.003", '0.003,"open').encode(),
            "line 3: a quote is not closed",
        ),
        (CSV.replace("\n", "\n-,GeV2,-,-,-,%,%,-\n", 1).encode(), "line 2: a row without numbers"),
    ],
    ids=lambda given: given[:12] if isinstance(given, str) else "",
)
def test_a_file_that_is_no_table_is_named(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load({"path": tmp_path / "file", **NC})


def test_polarisation_from_the_card_or_a_column(tmp_path):
    text = CSV.replace("x,", "polarisation (%),x,").replace("\n0", "\n-80,0")
    for data in (load_text(tmp_path, text), load_text(tmp_path, CSV, polarisation=-0.8)):
        assert data.sets[0].process.polarisation == -0.8
    with pytest.raises(InputError, match="a set has one polarisation"):
        load_text(tmp_path, text.replace("-80", "80", 1))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"lepton": "nu"}, "neutral currents of neutrinos"),
        ({"observable": "per_energy"}, "needs a neutrino beam"),
        ({"current": "CC", "polarisation": -1}, "has no charged current"),
        ({"lepton": "e+-", "polarisation": 0.5}, "needs the lepton's charge"),
    ],
)
def test_a_process_that_cannot_be_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, CSV, **keys)


def test_a_plan_takes_its_values_later(tmp_path):
    plan = {"path": write(tmp_path / "plan.csv", "x,Q2,stat %,uncor,corr_a %\n0.1,10,2,0.03,1\n"), **NC}
    settings = DataSettings(sets=[plan | {"observable": "FL"}])
    done = load_data(settings, planned=True).sets[0].with_values(np.array([0.5]))
    np.testing.assert_allclose(
        [done.statistical, done.uncorrelated_fixed, done.correlated[0]], [[0.01], [0.03], [0.005]]
    )
    with pytest.raises(InputError, match="serves only `mcmcpdf simulate`"):
        load_data(settings)


@pytest.mark.parametrize(
    "entry",
    [
        {"name": "HERA_CC_318GEV_EM-SIGMARED", "cuts": {"q2_min": 1000}},
        {"name": "NUTEV_CC_NOTFIXED_FE_NB-SIGMARED", "variant": "legacy_dw", "exclude": "0-7"},
        {"name": "LHCB_Z0_8TEV_MUON_Y", "exclude": [0, 5]},
    ],
    ids=lambda entry: entry["name"][:4],
)
def test_a_written_table_reads_back(tmp_path, entry):
    (tmp_path / "LHCB_DY_8TEV.pineappl").touch()
    before = load(entry, grids=tmp_path)
    after = load(write_table(tmp_path / "copy.csv", before.sets[0], SetSettings(**entry)), grids=tmp_path)
    np.testing.assert_equal(after.values, before.values)
    np.testing.assert_equal(after.sets[0].kinematics, before.sets[0].kinematics)
    np.testing.assert_allclose(covariance(after), covariance(before), rtol=1e-12)
    assert digest(after.sets[0].process) == digest(before.sets[0].process)
    assert after.theoretical.tolist() == before.theoretical.tolist()
    assert after.correlated_scaled.any(axis=0).tolist() == before.correlated_scaled.any(axis=0).tolist()


@given(cuts=st.sets(st.integers(1, 2)))
def test_a_list_of_tables_is_the_table_of_all_their_rows(tmp_path_factory, cuts):
    header, *rows = CSV.splitlines(keepends=True)
    parts = np.split(rows, sorted(cuts))
    folder = tmp_path_factory.getbasetemp()
    paths = [write(folder / f"part{index}.csv", header + "".join(part)) for index, part in enumerate(parts)]
    assert_is_the_sample(load({"path": paths, **NC}))
