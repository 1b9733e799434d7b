"""The search of `anneal` and `auto`: a population of annealed sets, bred by tabu search."""
