"""Limiting the threads of the BLAS libraries."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def blas_threads(threads: int) -> AbstractContextManager:
    """A context in which BLAS uses at most `threads` threads."""
    return _controller().limit(limits=threads, user_api="blas")


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  It brings a second BLAS, which the controller must see.

    return ThreadpoolController()
