"""Compiled loops. Each takes arrays and numbers, releases the GIL, and returns within milliseconds."""
