"""The decorators that every compiled loop uses.

A kernel is compiled on first use, releases the GIL, and is cached on disk where that is possible.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from mdpkit._native.compilation import listen_to_numba
from mdpkit._native.kernels import Kernel

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {
    "nopython": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "fastmath": False,  # Unless told, numba takes that of whichever kernel calls it first.
}

listen_to_numba()


def kernel(function: _Function) -> _Function:
    """For a loop that creates no arrays. Without reference counts, calls and views cost nothing."""
    return _compiled(function, _nrt=False)


def allocating_kernel(function: _Function) -> _Function:
    """For a loop that creates arrays or lists."""
    return _compiled(function, _nrt=True)


def reordering_kernel(function: _Function) -> _Function:
    """As `kernel`, but sums of floats may be added in any order, which lets them use vectors."""
    return _compiled(function, _nrt=False, fastmath={"reassoc", "contract"})


def _compiled(function: _Function, **options: Any) -> _Function:
    return cast(_Function, Kernel(function, **_OPTIONS | options))
