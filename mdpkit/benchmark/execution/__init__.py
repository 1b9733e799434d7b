"""Running jobs in worker processes under a deadline, on this machine or on a Dask cluster.

It knows nothing of solvers, selectors or the campaign's folder, and imports nothing else of
`benchmark`.
"""
