import json
import time
from contextlib import ExitStack

import pytest

from mcmcpdf.run.parallel.pool import SerialPool
from mcmcpdf.run.parallel.progress import Progress
from mcmcpdf.run.parallel.session import Session
from tools.longest_chain import by_phase


def test_the_chain_is_the_masters_time_and_each_calls_longest_task(tmp_path, monkeypatch):
    monkeypatch.setenv("MCMCPDF_TIMINGS", str(path := tmp_path / "timings.jsonl"))
    monkeypatch.setattr(time, "process_time", lambda: sum(SPENT))
    SPENT[:] = [1]
    with ExitStack() as cleanup:
        session = Session(SerialPool(progress := Progress()), progress, cleanup)
        with session.phase("toy") as map:
            assert map(spend, [2, 5, 3]) == [2, 5, 3]
            spend(10)
            map(spend, [4, 4])
        spend(20)
    assert [2, 5, 3] in [json.loads(line)["tasks"] for line in path.read_text().splitlines()]
    assert by_phase(path)["all"] == pytest.approx([2, 5, 31, 40, 49])


SPENT = []


def spend(seconds):
    SPENT.append(seconds)
    return seconds
