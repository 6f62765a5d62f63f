import shutil
import socket
import threading
import time

import pytest
from flufl.lock import Lock

from mcmcpdf.errors import InputError
from mcmcpdf.store.claim import claim, holder


def lock_from_another_machine(folder, monkeypatch, lifetime):
    with monkeypatch.context() as patch:
        patch.setattr(socket, "getfqdn", lambda: "another-node")
        lock = Lock(str(folder / ".claim"), lifetime)
    lock.lock()
    return lock


def test_a_dead_job_on_another_machine_is_waited_out(tmp_path, monkeypatch):
    lock = lock_from_another_machine(tmp_path, monkeypatch, lifetime=2)
    expiry = lock.expiration.timestamp()
    with claim(tmp_path, print):
        assert time.time() >= expiry
        assert "another-node" not in holder(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_live_job_on_another_machine_keeps_the_folder(tmp_path, monkeypatch):
    lock = lock_from_another_machine(tmp_path, monkeypatch, lifetime=20)
    renewal = threading.Timer(0.5, lock.refresh, [30])
    renewal.start()
    with pytest.raises(InputError, match="another-node"), claim(tmp_path, print):
        pass
    renewal.join()
    assert lock.is_locked


def test_a_job_learns_that_it_lost_the_folder(tmp_path):
    lost = threading.Event()
    with claim(tmp_path, lost.set):
        (tmp_path / ".claim").unlink()
        assert lost.wait(30)


def test_a_copy_of_a_claimed_folder_is_free(tmp_path):
    original = tmp_path / "a|b"
    original.mkdir()
    with claim(original, print):
        with claim(shutil.copytree(original, tmp_path / "copy"), print):
            assert holder(tmp_path / "copy")
        assert holder(original)
