"""The sum on a sparse graph: minimum cuts bound and prove, and a search exchanges communities."""
