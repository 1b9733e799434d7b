"""Compiled loops of the selectors."""
