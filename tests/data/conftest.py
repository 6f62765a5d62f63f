import pytest


@pytest.fixture
def no_cache(tmp_path, monkeypatch):
    (tmp_path / "not_a_folder").touch()
    monkeypatch.setenv("MCMCPDF_CACHE", str(tmp_path / "not_a_folder"))
