"""Upper bounds on the sum, and the tolerance within which they prove anything.

`simple` has the bounds that take one pass over the data. `concave`, `sorted_rows` and
`semidefinite` are relaxations of a dense matrix, behind the interface in `base`. This package may
import the model and the layers below it, and no solver.
"""
