"""Closure tests: fits of pseudo-data about a known truth."""
