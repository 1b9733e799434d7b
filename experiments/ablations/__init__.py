"""What each mechanism gains: the solvers with and without it, on the same generated problems."""
