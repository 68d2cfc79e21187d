"""Solvers of the topic `estep`."""
