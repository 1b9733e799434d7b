"""What `greedy` and the first set use beside farthest-first. None of it needs a matrix."""
