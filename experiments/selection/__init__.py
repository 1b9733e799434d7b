"""Studies of instance selection."""
