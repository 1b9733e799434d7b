"""Telling a listener, such as the command line's progress bar, how far a selector is."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")
Listener = Callable[[str, int, int], object]  # The stage, the steps done, and their total.
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    """Send the progress of the selectors that run inside to `listener`, or with None to nobody."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def with_progress(stage: str, items: Iterable[_Item], total: int) -> Iterator[_Item]:
    """Yield `items`, and report each as a finished step of `stage`."""
    listener = _listener.get()
    for done, item in enumerate(items, 1):
        yield item
        if listener is not None:
            listener(stage, done, total)
