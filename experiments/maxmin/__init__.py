"""Studies of max-min on the published instances."""
