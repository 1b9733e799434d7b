"""A dual simplex method for the linear relaxation, with cliques found as they are broken.

It maximises `objective @ x` over `lower <= x <= upper`, the linear rows `rows @ x <= limits`, and
"at most one item from each clique". Only the tight rows are stored. As many items are basic, and
the inverse of that small square matrix is kept in full. Bounds never affect dual feasibility, so
each node goes on from the basis that the last one left.

Nothing here has to be exact. `safe_bound` turns any multipliers into a valid bound.
"""
