"""Solvers for the max-min objective."""
