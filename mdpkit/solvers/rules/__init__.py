"""Constraints as the algorithms read them, look-ahead for constructions, and a first feasible set."""
