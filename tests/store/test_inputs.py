"""No command deletes or overwrites what it reads, and --overwrite leaves nothing of the old job."""

import errno
import os
import shutil

import pytest

from mcmcpdf import InputError
from mcmcpdf.files.atomic import atomic
from mcmcpdf.files.inputs import protect_inputs
from mcmcpdf.store.folder import REPORT_MARK, Folder, open_folder
from mcmcpdf.store.job import Job
from tests.run.harness import HERE, messages, run


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "out/deep").mkdir(parents=True)
    for name in ("out/deep/file", "apart"):
        (tmp_path / name).write_text(name)
    (tmp_path / "to-file").symlink_to("out/deep/file")
    (tmp_path / "to-folder").symlink_to("out/deep")
    (tmp_path / "out/deep/away").symlink_to("../../apart")
    (tmp_path / "through").symlink_to("out/deep/away")
    (tmp_path / "hard").hardlink_to(tmp_path / "out/deep/file")
    return tmp_path


@pytest.mark.parametrize(
    ("read", "replaced"),
    [
        *(
            (read, "out")
            for read in ("out/deep/file", "to-file", "to-folder/file", "out/deep/away", "through")
        ),
        ("out/deep/file", "to-folder/../deep"),
        ("hard", "out/deep/file"),
        ("out/deep/file", "to-file"),
    ],
)
def test_an_input_is_recognised_by_any_path(tree, read, replaced):
    with pytest.raises(InputError, match="cannot replace"):
        protect_inputs([tree / read], [tree / replaced])


def test_unrelated_and_new_outputs_pass(tree):
    assert protect_inputs([tree / "apart", tree, tree / "out/../apart"], [tree / "out", tree / "new"]) is None


@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_closure_does_not_replace_its_truth(unconverged, tmp_path, options):
    folder = shutil.copytree(unconverged, tmp_path / "run")
    (tmp_path / "link").symlink_to(folder)
    job = run("closure", HERE / "tiny.yaml", "--truth", tmp_path / "link", "-o", folder, *options)
    (message,) = messages(job)
    assert job.returncode == 2 and "this command reads" in message and "--overwrite" not in message
    assert (folder / "result.h5").read_bytes() == (unconverged / "result.h5").read_bytes()


def test_overwrite_takes_the_reports_and_leaves_the_users_files(tmp_path):
    ours = ["result.h5", "compare.html", "compare_figures/a.pdf", "report_figures/b.csv", "closure-ranks.csv"]
    theirs = ["notes.txt", "report.html", "report_figures/notes.txt"]
    for name in ours + theirs:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(REPORT_MARK if name in ours else "mine")
    Folder(tmp_path, Job({}, {}), overwrite=True).begin()
    assert [name for name in ours + theirs if (tmp_path / name).exists()] == theirs
    assert not (tmp_path / "compare_figures").exists()


def test_a_folder_without_hard_links_is_refused_with_the_cause(tmp_path, monkeypatch):
    def refuse(source, target):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM), source, None, target)

    monkeypatch.setattr(os, "link", refuse)
    with (
        pytest.raises(InputError, match="no hard links"),
        open_folder(tmp_path / "out", Job({}, {}), False, print),
    ):
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "set") as staging:
        staging.mkdir()
        (staging / "member").write_text(str(1 / 0))
    assert list(tmp_path.iterdir()) == []
    with atomic(tmp_path / "set") as staging:
        staging.mkdir()
        (staging / "member").write_text("whole")
    assert (tmp_path / "set/member").read_text() == "whole"
