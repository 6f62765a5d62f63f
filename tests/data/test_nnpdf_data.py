"""Every unpolarised set of nnpdf-data, in every variant, against that package's own loader.

That loader takes minutes over the largest files, so they are compared only if MCMCPDF_TEST_ALL_SETS is set.
"""

import csv
import os
import re
import shutil
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from mcmcpdf.card.data import DataSettings, SetSettings
from mcmcpdf.data import load_data
from mcmcpdf.data.formats.commondata_metadata import METADATA, package_folder
from mcmcpdf.data.loading import missing_files
from mcmcpdf.data.reading import read_entry
from tests.data.samples import load

LARGEST_FILES = np.inf if os.environ.get("MCMCPDF_TEST_ALL_SETS") else 10_000  # bytes


class Loader(yaml.CSafeLoader):
    """libyaml for the package's parser, which is ten times slower without it. 1e-3 is a number, as there."""


Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]+[eE][-+]?\d+$"), "-+.0123456789"
)


def parse_in_order(text):
    """Eight files order their errors differently in `bins`, and the package would pair them by position."""
    tree = yaml.load(text, Loader)
    if "definitions" in tree:
        respelled = iter([key for key in tree["bins"][0] if key not in tree["definitions"]])
        keys = [key if key in tree["bins"][0] else next(respelled) for key in tree["definitions"]]
        tree["bins"] = [{key: entries[key] for key in keys} for entries in tree["bins"]]
    return tree


def published_sets():
    from nnpdf_data.commondataparser import parse_set_metadata

    for path in sorted((package_folder() / "commondata").glob(f"*/{METADATA}")):
        if not re.search(r"process_type: *['\"]?(?!\S*(POL|POS|INTEG|SHP))\w", path.read_text()):
            continue
        metadata = parse_set_metadata(path)
        for name in metadata.allowed_observables:
            plain = metadata.select_observable(name)
            for variant in [None, *(plain.variants or {})]:
                chosen = plain.apply_variant(variant) if variant else plain
                if chosen.data_uncertainties and not re.search("POL|POS|INTEG|SHP", str(plain.process_type)):
                    yield plain.name, variant, chosen


def their_covariance(metadata):
    errors = metadata.load_uncertainties()
    types, table = errors.columns.get_level_values("type"), errors.to_numpy()
    own = types.isin(["UNCORR", "THEORYUNCORR"])
    shifts = table[:, ~own & (types != "SKIP")]
    return np.diag((table[:, own] ** 2).sum(axis=1)) + shifts @ shifts.T


def test_values_and_covariances_are_the_packages_own(tmp_path, monkeypatch):
    monkeypatch.setattr("nnpdf_data.utils.yaml_fast", SimpleNamespace(load=parse_in_order))
    with warnings.catch_warnings(action="ignore"):
        found = list(published_sets())
    differing, compared = [], 0
    for name, variant, metadata in found:
        if sum(path.stat().st_size for path in metadata.paths_uncertainties) > LARGEST_FILES:
            continue
        settings = {"name": name, "variant": variant} | ({} if metadata.theory else {"grids": "own"})
        process = read_entry(SetSettings(**settings)).data_set.process
        for grid in (grid for operand in getattr(process, "operands", ()) for grid in operand):
            (tmp_path / f"{grid.name}.pineappl").touch()
            if grid.name.startswith("DYE906"):
                (tmp_path / f"ACC_{grid.name}.txt").write_text("1")
        [ours] = load(settings, grids=tmp_path, k_factors=tmp_path).sets
        theirs = their_covariance(metadata)
        scale = np.sqrt(np.outer(np.diag(theirs), np.diag(theirs)))
        covariance = np.diag(ours.diagonal_variance) + ours.correlated @ ours.correlated.T
        np.testing.assert_allclose(ours.values, metadata.load_data_central()["data"], rtol=1e-14)
        compared += 1
        if not (np.abs(covariance - theirs) <= 1e-8 * scale).all():
            differing.append(f"{name} {variant}")
    assert differing == []
    assert compared > 150


def test_errors_of_the_prediction_are_marked():
    data = load({"name": "NUTEV_CC_NOTFIXED_FE_NB-SIGMARED", "variant": "legacy_dw"})
    assert [name for name, kind in zip(data.sources, data.theoretical, strict=True) if not kind] == [
        "NUTEVNORM",
        "NUTEVBRC",
    ]
    assert data.theoretical.sum() > 5
    process = data.sets[0].process
    assert (process.quantity, process.lepton_charge, len(process.massive_nnlo_factors)) == ("dimuon", -1, 45)
    one_percent = read_entry(SetSettings(name="ATLAS_Z0J_8TEV_PT-M", variant="legacy_10")).data_set
    np.testing.assert_allclose(one_percent.uncorrelated_theory, one_percent.values / 100, rtol=1e-3)


def test_nmc_is_read_where_it_was_measured():
    kinematics = load({"name": "NMC_NC_NOTFIXED_P_EM-SIGMARED", "variant": "legacy"}).sets[0].kinematics
    assert 0.4769 in kinematics["x"] and 0.45 not in kinematics["x"]


def test_the_variants_of_the_neutrino_beams_share_their_sources():
    name = "CHORUS_CC_NOTFIXED_PB_{}-SIGMARED".format

    def shared_with(variant):
        data = load({"name": name("NU"), "variant": "legacy"}, {"name": name("NB"), "variant": variant})
        moved = [(data.correlated_scaled + data.correlated_fixed)[rows].any(axis=0) for rows in data.slices]
        return {data.sources[index] for index in np.flatnonzero(moved[0] & moved[1])}

    # legacy_dw has nuclear errors in place of the isoscalar correction's.
    assert shared_with("legacy") - shared_with("legacy_dw") == {"CHORUSISOTARGCOR"}


@pytest.mark.parametrize(("folder", "observable"), [("LHCB_Z0_8TEV_MUON", "Y"), ("ATLAS_WPWM_13TEV", "TOT")])
def test_a_copy_of_a_set_has_the_same_factors(tmp_path, folder, observable):
    name = f"{folder}_{observable}"
    [grids] = read_entry(SetSettings(name=name)).data_set.process.operands
    for grid in grids:
        (tmp_path / f"{grid.name}.pineappl").touch()
    copy = shutil.copytree(package_folder() / "commondata" / folder, tmp_path / folder)
    forms = [{}, {"path": copy}, {"grids": [[grid.name for grid in grids]]}]
    assert len({load({"name": name, **form}, grids=tmp_path).fingerprint() for form in forms}) == 1
    assert not np.allclose(grids[0].factors, 1)


def test_the_global_card_loads(shared):
    card = yaml.safe_load((shared / "cards" / "nnpdf40.yaml").read_text())
    settings = DataSettings.model_validate(card["data"], context={"folder": shared / "cards"})
    data = load_data(settings)
    with (shared / "reference" / "nnpdf40-points.csv").open() as file:
        reference = list(csv.DictReader(file))
    assert data.points == 3758
    rows = [row for one in data.sets if "2JET" not in one.name for row in one.rows]  # it lacks the dijets
    assert [int(row["index"]) for row in reference] == rows
    assert len([name for name in missing_files(settings) if name.endswith(".lz4")]) == 2
