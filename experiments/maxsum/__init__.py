"""Studies of the sum: its search, its proofs, and data unlike the benchmarks."""
