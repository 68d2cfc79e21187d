"""Solvers of the topic `selection`."""
