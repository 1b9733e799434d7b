"""The search of `anneal` and `auto`: a population of cooled sets, bred by tabu search."""
