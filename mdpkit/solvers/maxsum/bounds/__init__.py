"""Upper bounds on the sum.

`simple` has those that take one pass over the data. `concave`, `priced`, `sorted_rows` and
`semidefinite` relax a dense matrix. A relaxation's `point` says how far each item is chosen, and its
`tighten` improves the bound until that reaches a cutoff, or has little left to give.
"""
