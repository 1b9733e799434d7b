"""Proofs for the sum.

A proof goes from `screening` (points without a matrix) through `core` and `root` (a dense matrix,
shrunk by variable fixing) to branch and bound. `proving` runs it for the solver `bnb`, and `turns`
for `auto`. This package may import `bounds`, and the searches that supply its incumbents.
"""
