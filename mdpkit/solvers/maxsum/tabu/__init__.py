"""Tabu search by swaps."""
