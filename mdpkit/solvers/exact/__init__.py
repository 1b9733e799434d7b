"""The parts of a proof: bounds, variable fixing, the search tree, and HiGHS."""
