"""The smallest distance. The solvers enter at `greedy` and `solving`."""
