"""Tabu search for independent sets, at a threshold that rises with each one found."""
