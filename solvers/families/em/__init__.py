"""Solvers of the topic `em`."""
