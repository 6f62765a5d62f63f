import tarfile

import pytest

from mcmcpdf.output.lhapdf.export import export_set


@pytest.fixture(scope="session")
def public_sets(shared, tmp_path_factory):
    """A folder with CT18NNLO, and member 0 of NNPDF4.0 and of MSHT20."""
    folder, source = tmp_path_factory.mktemp("public"), shared / "data/lhapdf"
    with tarfile.open(source / "CT18NNLO.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    for name in ("NNPDF40_nnlo_as_01180", "MSHT20qed_nnlo"):
        (folder / name).symlink_to(source / name)
    return folder


@pytest.fixture(scope="session")
def own_sets(result, tmp_path_factory):
    """The tiny run as a set of each kind."""
    folder = tmp_path_factory.mktemp("own")
    for kind, count in {"hessian": None, "compact": 3, "posterior": 12}.items():
        export_set(result, folder, kind, kind, count)
    return folder
