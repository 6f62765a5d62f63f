"""Markov chains with frozen tuning."""
