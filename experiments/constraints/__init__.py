"""Studies of quotas, budgets and separation."""
