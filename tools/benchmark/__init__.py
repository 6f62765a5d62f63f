"""mcmcpdf against its peers, in one run on one core. See docs/benchmarks.md."""
