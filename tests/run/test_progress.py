import contextlib
import os
import pty
import signal

import pytest

from mcmcpdf.run.parallel import progress
from tests.run.harness import TOY, finish, start


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.mpi)])
def test_a_terminal_gets_a_bar(tmp_path, ranks):
    screen, terminal = pty.openpty()
    job = start("logged", tmp_path, program=TOY, ranks=ranks, stderr=terminal, environment={"TERM": "xterm"})
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while b"of 12 tasks" not in shown:
            shown += os.read(screen, 4096)
    job.send_signal(signal.SIGUSR1)
    finish(job)
    os.close(screen)
    assert b"of 12 tasks" in shown
    assert b"\x1b[" in shown


def test_a_log_gets_few_plain_lines(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(progress, "_terminal_found", lambda: False)
    meter = progress.Progress()
    with meter.phase("sampling", "draws", 4600):
        meter.skip(1000)
        for _ in range(3600):
            now[0] += 1
            meter.advance(1)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "sampling: 1,010 of 4,600 draws, 0:59:50 left"
    assert len(lines) < 100
