"""Parametrisations, sum rules, priors and likelihoods, always batched."""
