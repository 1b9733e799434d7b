"""Max-min among many points, without a matrix: search on small pools, and proof on clusters."""
