"""Plumbing that every layer shares: argument checks, arrays, the clock, memory, threads, workers.

It imports only `mdpkit.errors`, and knows nothing of problems or solvers.
"""
