"""The posterior density: parametrisations, sum rules, priors and likelihoods, always batched."""
