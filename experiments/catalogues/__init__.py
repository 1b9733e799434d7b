"""Scripts that rebuild the package's tables of published values."""
