"""What compiled kernels are made of: the decorators, vectors, random streams and row loops.

A kernel takes arrays and numbers, releases the GIL, and returns within milliseconds. This package
imports only `_support`.
"""
