"""`run`, `fit` and `predict` as Python functions. The command line calls the same code."""
