"""Branch and bound that finds an independent set, or shows that none exists. It starts at `tree`."""
