"""Studies of time and memory on up to a million items."""
