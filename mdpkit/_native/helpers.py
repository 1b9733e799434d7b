"""Compiling on spare cores: other processes put in the cache what this one will soon need.

A *rehearsal* is a module's function that calls a kernel on a tiny problem. While the cache has all
that this process uses, no helper starts and no rehearsal runs. Helpers end when this process does.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mdpkit._support.workers import Worker

Rehearsal = Callable[[], object]

_lock = threading.Lock()
_is_compiling = threading.Event()
_asked: set[Rehearsal] = set()
_waiting: list[Rehearsal] = []
_helpers: list["Worker"] = []  # The one that was given a rehearsal last comes last.


def compile_ahead(rehearsal: Rehearsal) -> None:
    """Say what is likely to be needed. Helpers take the rehearsals in this order."""
    with _lock:
        if rehearsal not in _asked:
            _asked.add(rehearsal)
            _waiting.append(rehearsal)
    if _waiting and _is_compiling.is_set():
        start_helpers()


def start_helpers() -> None:
    """Hand out the rehearsals, from now on."""
    import joblib

    from mdpkit._support.workers import Worker, is_worker

    _is_compiling.set()
    if is_worker():  # The other cores have their own work, which may be timed.
        return
    with _lock, suppress(OSError):  # Where no process can start, this one compiles it all.
        while _waiting:
            if len(_helpers) < joblib.cpu_count() - 1:
                _helpers.insert(0, Worker(threads=1, label=__name__))
            rehearsal = _waiting.pop(0)
            if _helpers:
                _helpers.append(_helpers.pop(0))
                _helpers[-1].run(partial(_rehearse, rehearsal))


def _rehearse(rehearsal: Rehearsal, emit: object) -> None:
    rehearsal()
