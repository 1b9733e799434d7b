"""A campaign's report: its verdict, alerts, tables and figures, and the files that hold them.

It may import `plots` and all the rest of `benchmark`.
"""
