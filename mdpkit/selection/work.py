"""Spreading a selector's work over threads, and telling a listener how far it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from mdpkit._support.threads import blas_threads
from mdpkit.errors import InputError

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")
Listener = Callable[[str, int, int], object]  # The stage, the steps done, and their total.
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked(stage: str, items: Iterable[_Item], total: int) -> Iterator[_Item]:
    listener = _listener.get()
    for done, item in enumerate(items, 1):
        yield item
        if listener is not None:
            listener(stage, done, total)


def mapped(
    stage: str, work: Callable[[_Item], _Outcome], items: Iterable[_Item], n_jobs: int | None
) -> list[_Outcome]:
    """`work` on each item, in order. BLAS keeps to one thread, so n_jobs changes no rounding."""
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of threads, or -1 for all; not {n_jobs!r}")
    parts: Sequence[_Item] = list(items)
    outcomes: Iterable[_Outcome] = map(work, parts)
    with blas_threads(1):
        if len(parts) > 1 and effective_n_jobs(n_jobs) > 1:
            pool = Parallel(n_jobs, require="sharedmem", return_as="generator")
            outcomes = pool(delayed(work)(part) for part in parts)
        return list(tracked(stage, outcomes, len(parts)))
