"""The process around a solve: compilation stops the clock, and BLAS keeps to its threads."""

from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  It brings a second BLAS, which the controller must see.
from numba.core import event
from threadpoolctl import ThreadpoolController

from mdpkit.run import Run


def blas_threads(threads: int) -> AbstractContextManager:
    return _controller().limit(limits=threads, user_api="blas")


def compilation_off_the_clock(run: Run) -> AbstractContextManager:
    """numba holds its compiler lock both to compile and to load cached code."""
    stack = ExitStack()
    pausing = _Listener(run._clock.pause, run._clock.resume)
    announcing = _Listener(lambda: run._report(compiling=True), lambda: None)
    stack.enter_context(event.install_listener("numba:compiler_lock", pausing))
    stack.enter_context(event.install_listener("numba:compile", announcing))
    return stack


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


class _Listener(event.Listener):
    def __init__(self, start: Any, end: Any) -> None:
        self._start, self._end = start, end

    def on_start(self, _: object) -> None:
        self._start()

    def on_end(self, _: object) -> None:
        self._end()
