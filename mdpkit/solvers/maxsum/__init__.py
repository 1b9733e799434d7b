"""The sum of distances. The solvers enter at `auto`, `bnb`, `greedy`, `searches` and `obma`."""
