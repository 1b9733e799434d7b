"""Keeping numba's compilation off a solve's clock."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

from numba.core import event

from mdpkit._support.clock import Clock


def compilation_off_the_clock(clock: Clock, announce: Callable[[], None]) -> AbstractContextManager:
    """numba holds its compiler lock both to compile and to load cached code."""
    stack = ExitStack()
    pausing = _Listener(clock.pause, clock.resume)
    announcing = _Listener(announce, lambda: None)
    stack.enter_context(event.install_listener("numba:compiler_lock", pausing))
    stack.enter_context(event.install_listener("numba:compile", announcing))
    return stack


class _Listener(event.Listener):
    def __init__(self, start: Callable[[], None], end: Callable[[], None]) -> None:
        self._start, self._end = start, end

    def on_start(self, _: object) -> None:
        self._start()

    def on_end(self, _: object) -> None:
        self._end()
