"""Solvers of the topic `kmedoids`."""
