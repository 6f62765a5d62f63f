"""Minimisers, and the errors that follow from a minimum."""
