"""Solvers of the topic `kmeans`."""
