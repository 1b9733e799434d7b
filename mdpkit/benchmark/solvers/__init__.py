"""Campaigns of solvers: their instances, their jobs, and the measures of finding and of proving.

Within `benchmark` it may import anything but `selectors` and `reporting`.
"""
