"""The surrogate: a cheap copy of the posterior, which steers trajectories."""
