"""Solvers of the topic `mixture`."""
