"""Master, workers and collector: the only package that uses MPI."""
