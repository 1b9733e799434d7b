"""Campaigns of selection methods: their folds, their jobs, and the comparison with random rows.

Within `benchmark` it may import anything but `solvers` and `reporting`.
"""
