"""Limiting the threads of the BLAS libraries, whose setting is shared by the whole process."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits: list[int] = []  # Of the contexts that are open, in any thread.
_originals: dict[str, int] = {}  # Each library's own setting, by its path.


@contextmanager
def blas_threads(threads: int) -> Iterator[None]:
    """A context in which BLAS uses at most `threads` threads.

    Contexts may overlap in any order. The lowest limit holds, and the last to close restores the
    setting from before the first.
    """
    with _lock:
        _limits.append(threads)
    try:
        apply_blas_limit()
        yield
    finally:
        with _lock:
            _limits.remove(threads)
        apply_blas_limit()


def apply_blas_limit() -> None:
    """Bring every BLAS into line, also one that was imported after the limit was set."""
    with _lock:
        for library in _libraries("scipy.linalg" in sys.modules, "faiss" in sys.modules):
            if _limits:
                _originals.setdefault(library.filepath, library.num_threads)
                library.set_num_threads(min(_limits))
            elif library.filepath in _originals:
                library.set_num_threads(_originals.pop(library.filepath))


@cache
def _libraries(*_packages_with_a_blas_of_their_own: bool) -> list[Any]:
    """Searching for them is slow, so it is repeated only when such a package has been imported."""
    return ThreadpoolController().select(user_api="blas").lib_controllers
