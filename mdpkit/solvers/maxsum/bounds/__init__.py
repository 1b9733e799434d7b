"""Upper bounds on the sum."""
