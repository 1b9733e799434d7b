"""The parts of a proof: variable fixing and the search tree."""
