"""Studies of groups and folds."""
