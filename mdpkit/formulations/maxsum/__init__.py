"""The models of the max-sum objective."""
