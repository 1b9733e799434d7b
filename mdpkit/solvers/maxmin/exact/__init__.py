"""Proofs that a conflict graph has no independent set that meets the requirements."""
