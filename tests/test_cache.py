from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mcmcpdf import cache
from mcmcpdf.cache import cached, digest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MCMCPDF_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_value_is_computed_once_for_each_key_and_code_version(monkeypatch):
    assert cached("kind", ("a", np.arange(3)), lambda: 1) == 1
    assert cached("kind", ("a", np.arange(3)), lambda: 2) == 1
    assert cached("kind", ("a", np.arange(4)), lambda: 3) == 3
    monkeypatch.setattr(cache, "code_version", lambda: "later")
    assert cached("kind", ("a", np.arange(3)), lambda: 4) == 4


def test_digest_tells_apart_arrays_with_the_same_bytes():
    zeros = [np.zeros(4), np.zeros((2, 2)), np.zeros(4, dtype=int), (np.zeros(2), np.zeros(2))]
    assert len({digest(value) for value in zeros}) == len(zeros)
    assert digest(np.eye(3)[:, :2]) == digest(np.eye(3, 2, order="F"))


def test_a_damaged_entry_is_computed_again(folder):
    value = np.arange(20.0)
    cached("kind", 0, lambda: value)
    [path] = folder.iterdir()
    whole = path.read_bytes()
    cut = [whole[:size] for size in range(0, len(whole), 37)]
    altered = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in range(0, len(whole), 3)]
    for damaged in cut + altered:
        path.write_bytes(damaged)
        np.testing.assert_array_equal(cached("kind", 0, lambda: value), value)


def test_an_unwritable_cache_is_skipped(folder):
    folder.write_text("a file stands where the folder should be")
    assert [cached("kind", 0, lambda value=value: value) for value in (1, 2)] == [1, 2]


def test_concurrent_jobs_see_only_whole_entries(folder):
    value = np.arange(200_000)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: cached("kind", 0, lambda: value), range(32)))
    assert all(np.array_equal(result, value) for result in results)
    assert len(list(folder.iterdir())) == 1


def test_a_full_cache_drops_its_own_entries_and_nothing_else(folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    folder.mkdir()
    (folder / "my-results.npz").write_bytes(bytes(50_000))
    for key in range(5):
        cached("kind", key, lambda: np.zeros(1000))
    assert len(list(folder.glob("kind-*"))) == 2
    assert (folder / "my-results.npz").exists()
