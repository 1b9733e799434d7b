"""The timed steps of a campaign's job, as the runner that ends hung ones hears of them.

A step emits ("step", seconds): from now, it may take the job's timeout plus that many seconds.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from mdpkit._native.compilation import compilation_off_the_clock
from mdpkit._support.clock import Clock
from mdpkit._support.workers import Emit

_LONGEST_PAUSE_SECONDS = 3600.0


@contextmanager
def step(emit: Emit, extra_seconds: float = 0.0) -> Iterator[Clock]:
    """Gives a clock that stops at the step's end. It and the timeout leave out one-off work."""
    emit(("step", extra_seconds))
    clock = _ReportingClock(emit, extra_seconds)
    try:
        with clock.enclosing(), compilation_off_the_clock(clock, lambda: None):
            yield clock
    finally:
        clock.pause()
        emit(("step", math.inf))


class _ReportingClock(Clock):
    def __init__(self, emit: Emit, extra_seconds: float) -> None:
        super().__init__()
        self._emit, self._extra_seconds = emit, extra_seconds
        self._in_order = threading.Lock()  # Any thread may compile.

    def pause(self) -> None:
        with self._in_order:
            super().pause()
            if self._pauses == 1:
                self._emit(("step", _LONGEST_PAUSE_SECONDS))

    def resume(self) -> None:
        with self._in_order:
            if self._pauses == 1:
                self._emit(("step", self._extra_seconds - self()))
            super().resume()
