"""Every uncertainty method on one posterior."""
