"""Solvers of the topic `palette`."""
