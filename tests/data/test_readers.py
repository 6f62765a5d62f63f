import re

import numpy as np
import pytest

from mcmcpdf.card import load_card
from mcmcpdf.data import load_data
from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.errors import InputError
from tests.data.samples import (
    COMMONDATA,
    CSV,
    NC,
    OLDER_XFITTER,
    XFITTER,
    assert_is_the_sample,
    load,
    load_text,
    write,
)

pytestmark = pytest.mark.usefixtures("no_cache")


SPELLINGS = {
    "csv": CSV,
    "windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "tabs": CSV.replace(",", "\t"),
    "numpy": "# " + CSV.replace(" %", "%").replace(",", "  "),
    "title and empty rows": "Our data, 2024\n,,,\n# value, with errors\n" + CSV.replace("\n", ",,\n\n"),
    "a comment like HEPData's": "#: our data\n" + CSV,
    "fenced": f"```csv\n{CSV}```\n",
    "commented row": CSV + "#0.1,5000,0.4,0.3,0.02,2,2,0\n",
    "typeset": CSV.replace("Q2", "Q² [GeV²]").replace("uncor %", "Uncor (%)").replace("-0", "−0"),
    "percent cells": CSV.replace("lumi %", "lumi").replace(",2,0.0", ",2%,0.0").replace(",2,-", ",2 %,-"),
    "notes": CSV.replace("\n0", '\n"see p. 3, top",0').replace("x,", "note,x,"),
    "xfitter": XFITTER,
    "older xfitter": OLDER_XFITTER,
    "xfitter with a slash": XFITTER.replace("\n&End", "\n/").replace("\n", "\r\n"),
    "xfitter with scales": XFITTER.replace("9 2 ", "9 4 ").replace("NData", "SystScales(4) = 0.5\nNData"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_tables_as_people_save_them(tmp_path, spelling):
    assert_is_the_sample(load_text(tmp_path, SPELLINGS[spelling]))


def test_own_commondata_folder(tmp_path):
    folder = write(tmp_path / "MINE_NC_318GEV", COMMONDATA)
    assert_is_the_sample(load({"path": folder}))
    assert_is_the_sample(load({"path": tmp_path, "name": "MINE_NC_318GEV_EP-SIGMARED"}))
    unconventional = write(tmp_path / "MINE_NC_FE", COMMONDATA)
    with pytest.raises(InputError, match="not a known measurement on a known target"):
        load({"path": unconventional})
    assert_is_the_sample(load({"path": unconventional, **NC}))


def test_y_follows_from_the_energy(tmp_path):
    [sample] = load_text(tmp_path, CSV.replace(",y,", ",ignore,"), sqrt_s=318).sets
    np.testing.assert_allclose(sample.kinematics["y"], np.array([30000, 24000, 37500]) / 318**2)


def test_xfitter_flags_and_constant_errors(tmp_path):
    text = XFITTER.replace("5*'Error'", "2*'Error', 'Flag', 2*'Error'").replace("4*true", "3*true")
    [sample] = load_text(tmp_path, text.replace("1.5 9", "1.5 0").replace("'stat'", "'stat const'")).sets
    assert sample.rows.tolist() == [0, 2]
    np.testing.assert_allclose([sample.statistical, sample.uncorrelated_fixed], [[0, 0], [0.025, 0.015]])


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (CSV, "1.25", "NaN", "line 2: column 'value' is 'NaN', but should be a finite number"),
        (CSV, "0.002,", "#DIV/0!,", "line 2: column 'x' is '#DIV/0!'"),
        (CSV, "0.005,120", "#N/A,120", "line 3: column 'x' is '#N/A'"),
        (CSV, "1200", '"1,200"', "line 4: column 'Q2' is '1,200'"),
        (CSV, "1200", "1,200", "line 4: 9 filled columns, but the header has 8"),
        (CSV, "1200", "1_200", "line 4: column 'Q2' is '1_200'"),
        (CSV, ",0.02,", ",,", "line 3: column 'stat' is empty"),
        (CSV, "0.02,1.5", "-0.02,1.5", "point 2: the statistical error 'stat' is negative"),
        (CSV, "0.02,1.5", "0.02,-1.5", "point 2: the uncorrelated error 'uncor %' is negative"),
        (CSV, "0.032", "3.2", "point 3: x is 3.2, but must be between 0 and 1"),
        (CSV, "0.37", "1.37", "point 3: y is 1.37"),
        (CSV, "uncor %", "sys", "column 6, 'sys', is not known"),
        (CSV, "uncor %", "total", "may count them twice"),
        (CSV, "corr_scale:add", "corr_lumi", "the correlated source 'lumi' has 2 columns"),
        (CSV, "\n", "\n" * 400_000, "longer than the limit of 300000 lines"),
        (CSV, "stat", "," * 400_000, "line 1: too many columns"),
        (CSV, ",y,", ",ignore,", "needs the inelasticity y"),
        (XFITTER, "flav=incl", "flav=incl:nuclear=Fe", "'nuclear' = 'fe': this option is not implemented"),
        (XFITTER, "use:hf_scheme_DISNC", "APPLgrid", "TermSource 'APPLgrid' is not implemented"),
        (XFITTER, "Expr = 'R'", "Expr = '2*R'", "TheorExpr '2*R' is not implemented"),
        (XFITTER, "NData", "Reaction = 'CC e+-p'\nNData", "gives 'current' as 'NC' and as 'CC'"),
        (XFITTER, "NData", "KFactorNames = 'K'\nNData", "option kfactornames is not implemented"),
        (XFITTER, "NData", "ForceAdditive = T\nNData", "option forceadditive cannot be True"),
        (XFITTER, "'lumi'", "'lumi+'", "the error 'lumi' needs one up and one down column"),
        (XFITTER, "'lumi'", "'lumi:O'", "only the modifiers"),
        (XFITTER, "NData = 3", "NData = 4", "the table has 3 rows, but NData is 4"),
        (XFITTER, "1.0 2 ", "1.0 ", "line 18: 8 columns, but NColumn is 9"),
        (XFITTER, "4*true", "999999999*true", "more than 100000 entries"),
        (XFITTER, "Percent =", "Percent(999999999) =", "more than 100000 entries"),
        (XFITTER, "Percent =", "Percent(1:9, 99999999) =", "stray"),
        (XFITTER, "4*true, false", "true, false", "Percent has 2 entries for 5 error columns"),
        (OLDER_XFITTER, "'e polarity'", "'e polarity", "line 6: a quote is not closed"),
        (OLDER_XFITTER, "NC e+-p", "CC pp", "Reaction 'CC pp' without a TermSource is not implemented"),
    ],
    ids=lambda text: text[:16],
)
def test_a_fault_is_named_with_its_place(tmp_path, text, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)) as refusal:
        load_text(tmp_path, text.replace(old, new, 1))
    assert str(refusal.value).startswith(str(tmp_path / "sample.txt"))


def test_the_card_describes_a_table_and_no_other_format(tmp_path):
    with pytest.raises(InputError, match="say in the card what this set measures"):
        load({"path": write(tmp_path / "my.csv", CSV)})
    with pytest.raises(InputError, match="remove lepton from the card"):
        load_text(tmp_path, XFITTER, lepton="e-")
    with pytest.raises(InputError, match="remove target from the card"):
        load({"name": "HERA_CC_318GEV_EP-SIGMARED", "target": "deuteron"})


@pytest.mark.parametrize(
    ("name", "variant", "points", "process"),
    [
        ("HERA_CC_318GEV_EM-SIGMARED", None, 42, ("CC", "reduced", -1, "proton", "all")),
        ("HERA_NC_318GEV_EAVG_CHARM-SIGMARED", None, 52, ("NC", "reduced", 0, "proton", "charm")),
        ("HERA_NC_318GEV_EAVG_BOTTOM-SIGMARED", None, 27, ("NC", "reduced", 0, "proton", "bottom")),
        ("BCDMS_NC_NOTFIXED_P_EM-F2", "legacy", 351, ("NC", "F2", -1, "proton", "all")),
        ("SLAC_NC_NOTFIXED_D_EM-F2", "legacy_dw", 211, ("NC", "F2", -1, "deuteron", "all")),
        ("NMC_NC_NOTFIXED_EM-F2", "Legacy", 260, ("NC", "F2", -1, "deuteron/proton", "all")),
        ("EMC_NC_250GEV_EM-F2C", "rzero", 21, ("NC", "F2", -1, "proton", "charm")),
        (
            "CHORUS_CC_NOTFIXED_PB_NB-SIGMARED",
            "hepdata",
            607,
            ("CC", "per_energy", -1, "nucleus", "all", True, 0, (82, 208)),
        ),
        ("NMC_NC_NOTFIXED_P_EM-SIGMARED", "legacy", 292, ("NC", "reduced", -1, "proton", "all")),
    ],
)
def test_published_sets(name, variant, points, process):
    data = load({"name": name, "variant": variant})
    assert (data.points, vars(data.sets[0].process)) == (points, vars(DisProcess(*process)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("HERA_CC_318GEV_EP_SIGMARED", "the nearest is HERA_CC_318GEV_EP-SIGMARED"),
        ("BCDMS_NC_NOTFIXED_D_EM-F2", "name one of its variants: legacy, legacy_dw"),
        ({"name": "SLAC_NC_NOTFIXED_P_EM-F2", "variant": "new"}, "its variants are: legacy, legacy_dw"),
        ("E143_NC_NOTFIXED_EP_G1", "unpolarised beams"),
        ("D0_Z0_1P96TEV_ZRAP", "not in the folder that data.grids names; `mcmcpdf download"),
    ],
)
def test_published_sets_that_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        load(given)


def test_the_two_published_copies_of_hera_agree(shared):
    nnpdf = load("HERA_NC_300GEV_EP-SIGMARED")
    xfitter = load({"path": shared / "data" / "hera2" / "HERA1+2_NCep_820-thexp.dat"})
    for name in ("values", "statistical", "uncorrelated_scaled", "correlated_scaled"):
        np.testing.assert_allclose(getattr(xfitter, name), getattr(nnpdf, name), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "size"), [("hera", (1016, 169)), ("hera1", (537, 0)), ("hera-14p", (1145, 169))]
)
def test_reference_cards(shared, name, size):
    data = load_data(load_card(shared / "cards" / f"{name}.yaml").data)
    assert (data.points, len(data.sources)) == size
