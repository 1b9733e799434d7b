"""Studies of what a user waits for beside the solver."""
