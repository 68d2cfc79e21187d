"""Solvers of the topic `concepts`."""
