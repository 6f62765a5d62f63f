"""What the launcher's environment says, and the refusal of a launcher that does not match the MPI library."""

import os
import sys
import time
from typing import Any

from mcmcpdf.errors import InputError
from mcmcpdf.run.parallel.failures import ExitCode

# SLURM_NTASKS is not among them: a serial command in a batch script has it too.
_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_MPI_RANKS = ("PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID")
_HEAD_START_SECONDS = 2.0


def _numbers(names: tuple[str, ...]) -> list[int]:
    return [int(value) for name in names if (value := os.environ.get(name, "")).isdecimal()]


def _inherited_from_slurm() -> tuple[str, ...]:
    """The variables that describe another process: the shell that `srun --pty -n 4 bash` started."""
    task = _numbers(("SLURM_TASK_PID",))
    in_shell = "SLURM_PTY_PORT" in os.environ and task != [os.getpid()]
    if in_shell and task == [os.getppid()]:  # No launcher stands between, so the MPI plugin's are its too.
        return (*_SIZES, *_MPI_RANKS)
    return ("SLURM_STEP_NUM_TASKS",) if in_shell or "SLURM_PROCID" not in os.environ else ()


def join_world() -> Any | None:
    """MPI's world if this process is one of several ranks. Without a launcher, MPI is not even loaded."""
    inherited = _inherited_from_slurm()
    sizes = _numbers(tuple(name for name in _SIZES if name not in inherited))
    launched = sizes[0] if sizes else None
    if launched == 1 or not (sizes or _numbers(tuple(name for name in _MPI_RANKS if name not in inherited))):
        return None

    import mpi4py

    mpi4py.rc(initialize=False, finalize=True)
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise _refusal(
            "mpi4py finds no MPI library. Load your cluster's MPI module, or run `pip install mpich`."
        ) from error

    library = MPI.Get_library_version()
    speaks_only_pmi = library.startswith("MPICH Version") and "pmix" not in library.lower()
    if speaks_only_pmi and "PMIX_RANK" in os.environ and "PMI_RANK" not in os.environ:
        # MPI_Init would abort.
        raise _mismatch("the launcher speaks PMIx", MPI.get_vendor()[0], launched)
    if not MPI.Is_initialized():
        MPI.Init_thread(MPI.THREAD_FUNNELED)
    if MPI.COMM_WORLD.size > 1:
        return MPI.COMM_WORLD
    if launched:
        fault = f"the launcher started {launched} separate one-rank jobs"
        raise _mismatch(fault, MPI.get_vendor()[0], launched)
    return None


def _mismatch(fault: str, vendor: str, ranks: int | None) -> InputError:
    plugin, mpirun = ("pmix", "mpirun") if vendor == "Open MPI" else ("pmi2", "mpiexec")
    beside_python = f"{sys.prefix}/bin/mpiexec"
    if vendor == "MPICH" and os.access(beside_python, os.X_OK):
        mpirun = beside_python
    return _refusal(
        f"{fault}: it does not match the MPI library that mpi4py loaded ({vendor}). "
        f"Start the job with `srun --mpi={plugin} mcmcpdf ...`, "
        f"or with {vendor}'s own launcher, `{mpirun} -n {ranks or 'N'} mcmcpdf ...`."
    )


def _refusal(message: str) -> InputError:
    """The error for the first process. The others leave silently, once it has had time to print."""
    ranks = _numbers((*_MPI_RANKS, "SLURM_PROCID"))
    if ranks and ranks[0] > 0:
        time.sleep(_HEAD_START_SECONDS)
        sys.exit(ExitCode.BAD_INPUT)
    return InputError(message)
