"""The command line: argument parsing and exit codes. Commands import what they need when they run."""

import os
import sys

from mcmcpdf.run.parallel.failures import report

_ONE_THREAD = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main() -> None:
    """Run the command in `sys.argv`, and turn any failure into one message and an exit code."""
    # BLAS starts its threads when NumPy loads, and an MPI build of h5py would start MPI in every command.
    os.environ.update(dict.fromkeys(_ONE_THREAD, "1"), MPI4PY_RC_INITIALIZE="false")
    from mcmcpdf.cli.app import app

    try:
        app(prog_name="mcmcpdf")
    except Exception as error:
        sys.exit(report(error))
