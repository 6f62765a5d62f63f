import numpy as np
import pytest

from mcmcpdf.card.compare import flatten
from mcmcpdf.errors import InputError
from mcmcpdf.files.atomic import atomic
from mcmcpdf.store.files import read_arrays, write_arrays
from mcmcpdf.store.folder import Folder
from mcmcpdf.store.job import Job


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(path) as temporary:
        temporary.write_text("new")
        raise ZeroDivisionError
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_damage_anywhere_in_a_checkpoint_never_gives_other_numbers(tmp_path):
    path, values = tmp_path / "arrays.npz", {"a": np.arange(9.0), "b": np.ones(3, bool)}
    write_arrays(path, values)
    sound = path.read_bytes()
    for place in range(len(sound)):
        for damaged in (sound[:place], sound[:place] + bytes([sound[place] ^ 0xFF]) + sound[place + 1 :]):
            path.write_bytes(damaged)
            if (found := read_arrays(path)) is not None:
                np.testing.assert_equal(found, values)


def test_a_file_of_someone_else_is_not_replaced(tmp_path):
    (tmp_path / "result.h5").write_text("not ours")
    with pytest.raises(InputError, match="--overwrite"):
        Folder(tmp_path, Job({}, {}), overwrite=False)


def test_checkpoints_that_lost_their_description_serve_only_their_own_job(tmp_path):
    folder = Folder(tmp_path, Job({"seed": 1}, {}), overwrite=False)
    folder.begin()
    folder.save("fit", (1.5, "text"))
    (folder.checkpoints / "job.json").write_text("{")
    assert Folder(tmp_path, Job({"seed": 1}, {}), overwrite=False).load("fit") == (1.5, "text")
    with pytest.raises(InputError, match="different job"):
        Folder(tmp_path, Job({"seed": 2}, {}), overwrite=False)


def test_files_in_settings_count_by_content(tmp_path):
    for name, text in (("a", "same"), ("b", "same"), ("c", "other")):
        (tmp_path / name).write_text(text)
    a, b, c = (Job(flatten({"pdfs": [{"plugin": tmp_path / name}]}), {}) for name in "abc")
    assert (b.changes_from(a), b.key) == ("", a.key)
    assert c.changes_from(a) == "the content of pdfs.0.plugin changed"
