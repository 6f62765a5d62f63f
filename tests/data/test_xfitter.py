"""xFitter's defaults, miscounts, sides and fixed-target files."""

import re

import numpy as np
import pytest

from mcmcpdf.data.dataset import DisProcess
from mcmcpdf.errors import InputError
from tests.data.samples import OLDER_XFITTER, XFITTER, assert_is_the_sample, load, load_text

pytestmark = pytest.mark.usefixtures("no_cache")


def with_info(reaction, **info):
    text = re.sub(r"  NInfo.*\n.*\n.*\n", "", OLDER_XFITTER.replace("NC e+-p", reaction))
    names = ", ".join(repr(name.replace("_", " ")) for name in info)
    return text.replace("NData", f"CInfo = {names}\nDataInfo = {str([*info.values()])[1:-1]}\nNData")


SAME = {
    "muons": OLDER_XFITTER.replace("NC e+-p", "muon p"),
    "no type": XFITTER.replace("type=sigred:flav=incl:", ""),
    "a row of names": XFITTER.replace("* Q2 x y", "Q2 x y sigma"),
    "a spare row": XFITTER + "5000 0.1 0.5 0.4 3 2 9 2 0\n",
    "a spare column": re.sub(r"(?m)^(\d.*)$", r"\1 7", XFITTER),
    "a long NInfo": OLDER_XFITTER.replace("NInfo = 4", "NInfo = 5"),
    "two sides": re.sub(r" 9 2 ", " 3 -1 ", XFITTER.replace("'ignore', 'lumi'", "'lumi+', 'lumi:M-'")),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_of_the_sample(tmp_path, form):
    assert_is_the_sample(load_text(tmp_path, SAME[form]))


def test_the_card_renames_columns(tmp_path):
    text = XFITTER.replace("'stat'", "'Stat'").replace("'lumi'", "'n'")
    assert_is_the_sample(load_text(tmp_path, text, columns={"Stat": "stat", "n": "corr_lumi"}))


@pytest.mark.parametrize(
    ("text", "process"),
    [
        (XFITTER.replace("echarge=1:", ""), DisProcess("NC", "reduced", 0)),
        (XFITTER.replace("DISNC", "DISCC").replace("type=sigred:", ""), DisProcess("CC", "differential", 1)),
        (XFITTER.replace("sigred", "FL"), DisProcess("NC", "FL", 1)),
        (XFITTER.replace("polarity=0", "polarity=-0.26"), DisProcess("NC", "reduced", 1, polarisation=-0.26)),
        (
            with_info("CC e+-p", e_charge=-1, reduced=1, e_polarity=0.36, pol_err_unc=2),
            DisProcess("CC", "reduced", -1, polarisation=0.36),
        ),
        (with_info("NC e+-p F2", reduced=1, A1=2, Z1=1, ratio=0), DisProcess("NC", "F2", 0, "deuteron")),
        (
            with_info("muon p", A1=2, Z1=1, A2=1, Z2=1, ratio=1),
            DisProcess("NC", "reduced", 0, "deuteron/proton"),
        ),
        (
            with_info("antineutrino+p CC", e_charge=-1, reduced=0, A1=56, Z1=26),
            DisProcess("CC", "differential_xy", -1, "nucleus", neutrino=True, nucleus=(26, 56)),
        ),
    ],
    ids=range(8),
)
def test_processes(tmp_path, text, process):
    assert vars(load_text(tmp_path, text).sets[0].process) == vars(process)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (XFITTER.replace("'stat'", "'Stat'"), "xFitter takes the column 'Stat' for a correlated source"),
        (XFITTER.replace("'stat'", "'stat:C'"), "xFitter takes the column 'stat:C' for a correlated source"),
        (XFITTER.replace("'uncor'", "'uncor_mc:A'"), "for a multiplicative error"),
        (XFITTER.replace("4*true, false", "5*false"), "'stat' dwarf their values"),
        (XFITTER.replace("1200 ", "1 200 "), "line 19: 10 columns, but NColumn is 9"),
        (XFITTER.replace("DISNC", "DISCC").replace("echarge=1", "echarge=0"), "needs the lepton's charge"),
        (OLDER_XFITTER.replace("NInfo = 4", "NInfo = 2"), "xFitter would skip 'reduced'"),
        (with_info("NC e+-p", A1=56, Z1=26, A2=12, Z2=6, ratio=1), "a ratio of nuclei measures nuclear PDFs"),
    ],
    ids=range(8),
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_text(tmp_path, text)


def test_real_fixed_target_files(shared):
    files = sorted((shared / "data" / "xfitter-more").iterdir())
    sets = load(*({"path": file} for file in files)).sets
    assert [len(one.values) for one in sets] == [97, 75, 405, 120, 1163]
    [theirs] = load({"name": "BCDMS_NC_NOTFIXED_P_EM-F2", "variant": "legacy", "exclude": "97-350"}).sets
    np.testing.assert_allclose(sets[0].values, theirs.values)
    # The last column has no entry in Percent. It is 1.3 times the others in quadrature, in percent like them.
    shifts = sets[0].correlated
    np.testing.assert_allclose(shifts[:, -1], 1.3 * np.linalg.norm(shifts[:, :-1], axis=1), rtol=1e-4)
