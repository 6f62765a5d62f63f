"""Inference applied to a posterior: its minima, chains and replicas."""
