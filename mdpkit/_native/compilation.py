"""Telling the user of compilation, and keeping it off a solve's clock. It loads no numba unasked."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from mdpkit._support.clock import Clock

LOG = logging.getLogger("mdpkit.compilation")
_COMPILING = "mdpkit is compiling. That happens once for each kind of job, and is not on the clock."


class _Watcher(NamedTuple):
    clock: Clock
    announce: Callable[[], None]


_watchers: list[_Watcher] = []


@contextmanager
def compilation_off_the_clock(clock: Clock, announce: Callable[[], None]) -> Iterator[None]:
    """Pause `clock` while numba compiles or loads code, and call `announce` when it compiles."""
    if "numba" in sys.modules:  # Otherwise, `jit` starts the listening when it is imported.
        listen_to_numba()
    watcher = _Watcher(clock, announce)
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def announce_compiling() -> None:
    """Tell the user, and the solves that are running, that one of our kernels is not in the cache."""
    tell_once(_COMPILING)
    _announce()


@cache
def tell_once(message: str) -> None:
    """Unless logging is set up otherwise, it goes to standard error. Workers would only repeat it."""
    from mdpkit._support.workers import is_worker

    if not is_worker():
        LOG.warning(message)


def _announce() -> None:
    for watcher in list(_watchers):
        watcher.announce()


@cache
def listen_to_numba() -> None:
    """Pass numba's events on to the solves that are running, from now on."""
    from numba.core import event

    class Pausing(event.Listener):
        def on_start(self, _: object) -> None:
            for watcher in list(_watchers):
                watcher.clock.pause()

        def on_end(self, _: object) -> None:
            for watcher in list(_watchers):
                watcher.clock.resume()

    class Announcing(event.Listener):  # For the numba code of a user's own solver or metric.
        def on_start(self, _: object) -> None:
            _announce()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compiler_lock", Pausing())  # Held both to compile and to load.
    event.register("numba:compile", Announcing())
