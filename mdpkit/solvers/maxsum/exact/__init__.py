"""Proofs for the sum.

A `proof` goes from `screening` (points without a matrix) through `core` and `root` (a dense matrix,
shrunk by variable fixing) to a `race` between two trees.
"""
