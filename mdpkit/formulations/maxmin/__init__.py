"""The models of the max-min objective."""
