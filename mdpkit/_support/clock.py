"""The stopwatch of a solve, or of a campaign's step."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

_enclosing: ContextVar["Clock | None"] = ContextVar("enclosing clock", default=None)


class Clock:
    """A stopwatch that one-off work, such as compilation, can pause."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._paused_at = 0.0
        self._pauses = 0
        self._outer = _enclosing.get()

    def __call__(self) -> float:
        return (self._paused_at if self._pauses else time.perf_counter()) - self._started

    def pause(self) -> None:
        if not self._pauses:
            self._paused_at = time.perf_counter()
        self._pauses += 1

    def resume(self) -> None:
        if self._pauses == 1:
            self._started += time.perf_counter() - self._paused_at
        self._pauses = max(0, self._pauses - 1)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Pause this clock, and the one that encloses it."""
        self.pause()
        try:
            with self._outer.paused() if self._outer else nullcontext():
                yield
        finally:
            self.resume()

    @contextmanager
    def enclosing(self) -> Iterator[None]:
        """Enclose the clocks that this thread creates meanwhile."""
        token = _enclosing.set(self)
        try:
            yield
        finally:
            _enclosing.reset(token)
