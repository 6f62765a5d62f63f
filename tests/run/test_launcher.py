import os
import shutil
import sys

import pytest

from mcmcpdf.run.parallel.launcher import join_world
from mcmcpdf.run.resources import usable_memory
from tests.run.harness import TOY, messages, run

# Run as a program, this says whether it loaded MPI.
WATCHED = (
    "import atexit, sys; atexit.register(lambda: print('mpi4py' in sys.modules)); "
    "from mcmcpdf.cli import main; main()"
)


def default_library():
    script = "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; print(MPI.get_vendor()[0])"
    return run("-c", script, program=[sys.executable]).stdout.strip()


@pytest.mark.mpi
@pytest.mark.parametrize("rank", ["0", "1"])
def test_separate_one_rank_jobs_are_refused_by_the_first(tmp_path, rank):
    plain_srun = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": rank}
    job = run("share", tmp_path, program=TOY, environment=plain_srun)
    assert job.returncode == 2
    assert not (tmp_path / "out").exists()
    assert ["srun --mpi=pmi" in message for message in messages(job)] == ([True] if rank == "0" else [])


@pytest.mark.mpi
def test_open_mpi_launching_mpich_is_refused_before_it_aborts(tmp_path):
    if not shutil.which("mpirun.openmpi") or default_library() != "MPICH":
        pytest.skip("needs Debian's Open MPI launcher, and MPICH as the library")
    launcher = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    job = run("share", tmp_path, program=[*launcher, *TOY])
    (message,) = messages(job)
    assert job.returncode == 2
    assert "mpiexec -n 2" in message


def test_a_serial_command_in_a_batch_script_runs(tmp_path):
    assert run("share", tmp_path, program=TOY, environment={"SLURM_NTASKS": "8"}).returncode == 0


def test_help_loads_no_mpi_under_a_launcher():
    job = run("-c", WATCHED, "--help", program=[sys.executable], environment={"PMI_SIZE": "4"})
    assert job.returncode == 0
    assert job.stdout.split()[-1] == "False"


@pytest.mark.mpi
def test_mpich_launching_open_mpi_is_refused(tmp_path):
    if not shutil.which("mpirun.openmpi") or default_library() != "MPICH":
        pytest.skip("needs Debian's Open MPI library, and MPICH's launcher")
    job = run("share", tmp_path, program=TOY, ranks=2, environment={"MPI4PY_LIBMPI": "libmpi.so.40"})
    (message,) = messages(job)
    assert job.returncode == 2
    assert "2 separate one-rank jobs" in message


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"SLURM_PROCID": "0", "SLURM_PTY_PORT": "40405", "SLURM_TASK_PID": "1"},
        {
            "SLURM_PROCID": "0",
            "SLURM_PTY_PORT": "40405",
            "SLURM_TASK_PID": "parent",
            "PMI_SIZE": "4",
            "PMI_RANK": "0",
        },
    ],
)
def test_a_serial_command_in_the_shell_of_an_interactive_step_runs(monkeypatch, more):
    for name, value in {"SLURM_STEP_NUM_TASKS": "4", **more}.items():
        monkeypatch.setenv(name, value.replace("parent", str(os.getppid())))
    assert join_world() is None


@pytest.mark.parametrize("text", ["64", "64M", "65536K", "0.0625g", "64MB"])
def test_the_memory_of_an_allocation_may_have_a_unit(monkeypatch, text):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", text)
    assert usable_memory() == 64 * 2**20


@pytest.mark.parametrize("text", ["0", "", "all"])
def test_an_allocation_may_set_no_limit(monkeypatch, text):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", text)
    assert usable_memory() > 100 * 2**20
