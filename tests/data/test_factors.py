"""Excluded points, folders of grids and factors, and the points that a grid's bins belong to."""

import numpy as np
import pytest
from pydantic import ValidationError

from mcmcpdf.card.data import DataSettings
from mcmcpdf.data.dataset import GridFile
from mcmcpdf.data.grids import locate_bins
from mcmcpdf.data.loading import missing_files
from mcmcpdf.errors import InputError
from tests.data.samples import CSV, load, load_text, write

pytestmark = pytest.mark.usefixtures("no_cache")


@pytest.fixture
def hadronic(tmp_path):
    return {"path": write(tmp_path / "my.csv", CSV), "grids": [["a", "b"]]}


def test_exclude_counts_before_cuts(tmp_path):
    assert load_text(tmp_path, CSV, exclude=2, cuts={"q2_min": 100}).sets[0].rows.tolist() == [1]
    assert load_text(tmp_path, CSV.replace("0.002", "2"), exclude="0 – 1").sets[0].rows.tolist() == [2]
    for exclude, message in [(3, "its points are 0 to 2"), ("0-2", "leaves no points")]:
        with pytest.raises(InputError, match=message):
            load_text(tmp_path, CSV, exclude=exclude)
    with pytest.raises(ValidationError, match="a range like 13-16, not '2-1'"):
        load_text(tmp_path, CSV, exclude="2-1")


def test_k_factors_of_a_deep_inelastic_set(tmp_path):
    data = load_text(tmp_path, CSV, k_factors=write(tmp_path / "k", "0\n1.1\n1.2\n"), exclude=0)
    assert data.sets[0].process.factors.tolist() == [0, 1.1, 1.2]


def test_factors_are_found_by_the_grids_name(tmp_path, hadronic, monkeypatch):
    own = write(tmp_path / "own", {"a.pineappl": "a", "QCD_a.txt": "1.1\n1.2\n", "ACC_a.txt": "0.5\n0\n"})
    public = {"b.pineappl.lz4": "b", "CF_QCD_b.dat": "***\nx\n***\n1.3 0\n", "QCD_a.txt": "9\n9\n"}
    settings = DataSettings(sets=[hadronic], grids=own, k_factors=own)
    assert missing_files(settings) == ["b.pineappl.lz4", "ACC_b.txt", "QCD_b.txt"]
    monkeypatch.setenv("MCMCPDF_DATA", str(write(tmp_path / "public", public)))
    [[a, b]] = load(hadronic, grids=own, k_factors=own).sets[0].process.operands
    assert (a.factors.tolist(), a.nnlo_factors.tolist(), b.nnlo_factors.tolist()) == (
        [0.5, 0],
        [1.1, 1.2],
        [1.3],
    )
    assert [grid.nnlo_factors for grid in load(hadronic, grids=own).sets[0].process.operands[0]] == [
        None,
        None,
    ]
    [[a, b]] = load(hadronic | {"k_factors": {"a": 2}}, grids=own, k_factors=own).sets[0].process.operands
    assert (a.factors.tolist(), a.nnlo_factors, a.has_k_factors, b.has_k_factors) == (
        [1, 0],
        None,
        True,
        False,
    )


def test_a_missing_file_names_download(tmp_path, hadronic):
    write(tmp_path / "a.pineappl", "a")
    with pytest.raises(InputError, match=r"needs the grid b.pineappl.lz4, .*mcmcpdf download"):
        load(hadronic, grids=tmp_path)
    assert load(hadronic | {"exclude": 2}, grids=tmp_path).sets[0].process.operands[0][1].path == ""
    write(tmp_path / "DYE906R_D_bin_0.pineappl", "")
    with pytest.raises(InputError, match=r"needs the acceptance ACC_DYE906R_D_bin_0.txt, .*mcmcpdf download"):
        load("DYE906_Z0_120GEV_DW_PDXSECRATIO", grids=tmp_path)
    write(tmp_path / "b.pineappl", "version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="Git LFS pointer"):
        load(hadronic, grids=tmp_path)


def test_bins_are_located_around_shifts_and_absent_grids():
    files = [
        GridFile(name, np.ones(1), path=name, shift=shift)
        for name, shift in zip("abc", (0, 0, 2), strict=True)
    ]
    assert locate_bins(files, [2, 1, 2], np.array([1, 2, 5, 6]), 7) == [(0, 1), (1, 0), (2, 0), (2, 1)]
    assert locate_bins(files, [2, None, 2], np.array([1, 6]), 7) == [(0, 1), (2, 1)]
    for counts, row, message in [
        ([2, 1, 2], 3, "no bin belongs to point 3"),
        ([2, None, 2], 2, "point 2 .* needs the grid b.pineappl.lz4"),
        ([2, 2, 2], 0, "8 bins for a set of 7 points"),
    ]:
        with pytest.raises(InputError, match=message):
            locate_bins(files, counts, np.array([row]), 7)
