"""The algorithms for the sum of distances. They may import `model`, `distances` and `scheduling`."""
