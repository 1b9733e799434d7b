"""The process around a solve: compilation stops the clock, and BLAS keeps to its threads."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache

import scipy.linalg  # noqa: F401  It brings a second BLAS, which the controller must see.
from numba.core import event
from threadpoolctl import ThreadpoolController

from mdpkit.clock import Clock


def blas_threads(threads: int) -> AbstractContextManager:
    return _controller().limit(limits=threads, user_api="blas")


def compilation_off_the_clock(clock: Clock, announce: Callable[[], None]) -> AbstractContextManager:
    """numba holds its compiler lock both to compile and to load cached code."""
    stack = ExitStack()
    pausing = _Listener(clock.pause, clock.resume)
    announcing = _Listener(announce, lambda: None)
    stack.enter_context(event.install_listener("numba:compiler_lock", pausing))
    stack.enter_context(event.install_listener("numba:compile", announcing))
    return stack


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


class _Listener(event.Listener):
    def __init__(self, start: Callable[[], None], end: Callable[[], None]) -> None:
        self._start, self._end = start, end

    def on_start(self, _: object) -> None:
        self._start()

    def on_end(self, _: object) -> None:
        self._end()
