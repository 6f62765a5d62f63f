"""What a process must find in its environment before it loads NumPy."""

_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

# BLAS starts its threads when NumPy loads, and an MPI build of h5py would start MPI in every process.
ENVIRONMENT = dict.fromkeys(_THREADS, "1") | {"MPI4PY_RC_INITIALIZE": "false"}
