"""Fetching the public files that a card needs. Nothing else in the package uses the network."""
