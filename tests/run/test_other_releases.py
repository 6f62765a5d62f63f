"""Which saved tasks a different release takes up."""

from contextlib import ExitStack

import pytest

from mcmcpdf.run.parallel.pool import SerialPool
from mcmcpdf.run.parallel.progress import Progress
from mcmcpdf.run.parallel.session import Session
from mcmcpdf.store import folder
from mcmcpdf.store.job import Job

TASKS = ["Aa", "Bb"]
SAVED, RECOMPUTED = ["aa", "bb"], ["AA", "BB"]


class Interrupted(Exception):
    pass


def interrupted(map):
    map(str.lower, TASKS)
    raise Interrupted


@pytest.mark.parametrize(("version", "expected"), [("one", SAVED), ("another", RECOMPUTED)])
def test_other_code_restarts_an_unfinished_fit_but_keeps_replicas(tmp_path, monkeypatch, version, expected):
    with ExitStack() as cleanup:
        progress = Progress()
        session = Session(SerialPool(progress), progress, cleanup)
        session.use_folder(tmp_path / "out", Job({"toy": 1}, {}))
        monkeypatch.setattr(folder, "code_version", lambda sources: "one")
        with pytest.raises(Interrupted):
            session.remember("fit", interrupted)
        with session.phase("replicas") as map:
            map(str.lower, TASKS)
        monkeypatch.setattr(folder, "code_version", lambda sources: version)
        assert list(session.remember("fit", lambda map: map(str.upper, TASKS))) == expected
        with session.phase("replicas") as map:
            assert map(str.upper, TASKS) == SAVED
