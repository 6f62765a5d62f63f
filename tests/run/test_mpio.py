"""Writing result.h5 from several ranks. The other MPI tests also do so where h5py can."""

import sys

import h5py
import pytest

from tests.run.harness import HERE, differences, messages, run

pytestmark = [
    pytest.mark.mpi,
    pytest.mark.skipif(not h5py.get_config().mpi, reason="needs the MPI build of h5py in environment.yml"),
]

# mcmcpdf, with a statement of the test's before each write of one variable.
WATCHED = """
import h5py, os
from mcmcpdf.cli import main
store = h5py.Dataset.__setitem__
def watched(dataset, rows, values):
    if dataset.name == "/posterior/Bg":
        {}
    store(dataset, rows, values)
h5py.Dataset.__setitem__ = watched
main()"""


def collect_again(folder, statement):
    (folder / "result.h5").unlink()
    program = [sys.executable, "-c", WATCHED.format(statement)]
    return run("run", HERE / "tiny.yaml", "-o", folder, program=program, ranks=3)


def test_each_worker_writes_its_own_rows(reference, finished):
    # Only a file of the mpio driver has `atomic`.
    job = collect_again(finished, r'os.write(2, f"atomic {dataset.file.atomic} {os.getpid()}\n".encode())')
    assert job.returncode == 0, job.stderr
    assert len({line for line in job.stderr.splitlines() if line.startswith("atomic")}) == 2
    assert differences(reference, finished) == []


def test_one_failing_writer_neither_hangs_the_others_nor_publishes_half_a_file(finished):
    job = collect_again(finished, "assert rows.start != 8")
    assert (job.returncode, len(messages(job))) == (1, 1)
    assert [path.name for path in finished.iterdir()] == ["checkpoints"]
