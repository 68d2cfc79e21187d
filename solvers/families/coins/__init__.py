"""Solvers of the topic `coins`."""
