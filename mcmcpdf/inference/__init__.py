"""Samplers and minimisers for any target: no physics, no MPI and no files."""
