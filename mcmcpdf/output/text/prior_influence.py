"""The prior's influence, as `summary --json` takes it."""

from mcmcpdf.studies.prior_influence import constrained_by_prior

__all__ = ["constrained_by_prior"]
