"""The mathematics that solvers share, in numpy and sympy."""
