"""Tabu search by swaps.

A *space* holds a problem in the form that a kernel reads, and starts searches on it. The integer
space is the fast one. The float space takes constraints, and data that rounding would blur.
`spaces` chooses between them.
"""
