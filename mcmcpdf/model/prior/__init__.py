"""Priors on parameters and on observables."""
