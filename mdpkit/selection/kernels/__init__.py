"""Compiled loops of the selectors. They take arrays and numbers, and import `_native` and `distances`."""
