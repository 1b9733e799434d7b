"""The heuristics for the sum under constraints.

`lookahead` says which items may be added, `repair` and `start` find a first feasible set, and
`search` improves it. This package may import `tabu`, `greedy`, `parts` and the MIP fallback.
"""
