"""Every uncertainty method on one run, and the bands from several runs."""
