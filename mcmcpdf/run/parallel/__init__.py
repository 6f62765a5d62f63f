"""Ranks, signals, progress and resuming: the only package that uses MPI."""
