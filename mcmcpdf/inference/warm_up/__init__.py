"""Warm-up: learning the tuning that chains then keep."""
