"""Simulated annealing by single flips."""
