"""Farthest-first traversal and the samples made by it, which both objectives use."""
