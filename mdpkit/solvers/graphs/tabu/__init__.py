"""Tabu search for an independent set. `search` chooses among the three kinds of move."""
