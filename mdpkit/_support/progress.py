"""How far long work is: told to a listener, or shown as a bar to a person who is watching."""

import html
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")
Listener = Callable[[str, int, int], object]  # The stage, the steps done, and their total.

_DELAY_SECONDS = 1.0  # Shorter work shows nothing.
_REFRESH_SECONDS = 0.2
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def ignore(stage: str, done: int, total: int) -> None:
    """The listener for work whose progress nobody needs."""


@contextmanager
def reporting_to(listener: Listener) -> Iterator[Listener]:
    """Send the progress of the work inside to `listener`."""
    token = _listener.set(listener)
    try:
        yield listener
    finally:
        _listener.reset(token)


def with_progress(stage: str, items: Iterable[_Item], total: int) -> Iterator[_Item]:
    """Yield `items`, and report each as a finished step of `stage`."""
    listener = _listener.get() or ignore
    listener(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        listener(stage, done, total)


@contextmanager
def shown(stage: str, listener: Listener | None = None) -> Iterator[Listener]:
    """Report to `listener`, or to that of the work around. Without either, a bar shows if it can."""
    listener = listener or _listener.get()
    with ExitStack() as stack:
        if listener is None and (bar := _bar_for_the_user()) is not None:
            listener = stack.enter_context(_drawn_meanwhile(bar, stage))
        yield stack.enter_context(reporting_to(listener or ignore))


_Bar = Callable[[], AbstractContextManager[Listener]]


def _bar_for_the_user() -> _Bar | None:
    from mdpkit._support.workers import is_worker

    is_main = threading.current_thread() is threading.main_thread() and not is_worker()
    if not (is_main and logging.getLogger("mdpkit").isEnabledFor(logging.WARNING)):
        return None
    if "ipykernel" in sys.modules and sys.modules["IPython"].get_ipython():
        return _notebook_bar
    return _terminal_bar if sys.stderr is not None and sys.stderr.isatty() else None


@contextmanager
def _drawn_meanwhile(bar: _Bar, stage: str) -> Iterator[Listener]:
    """A thread draws the latest report, so the bar also appears during one long step."""
    latest = [(stage, 0, 0)]
    has_ended = threading.Event()

    def draw() -> None:
        if not has_ended.wait(_DELAY_SECONDS):
            with bar() as show:
                show(*latest[0])
                while not has_ended.wait(_REFRESH_SECONDS):
                    show(*latest[0])

    def note(stage: str, done: int, total: int) -> None:
        latest[0] = (stage, done, total)

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield note
    finally:
        has_ended.set()
        drawer.join()


@contextmanager
def _terminal_bar() -> Iterator[Listener]:
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("left:"),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
    )
    task = bar.add_task("", total=None)
    with bar:
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total or None
        )


@contextmanager
def _notebook_bar() -> Iterator[Listener]:
    """Plain HTML, since rich's bar would need a package of widgets."""
    from IPython.display import HTML, display

    began = time.perf_counter() - _DELAY_SECONDS
    place = display(HTML(""), display_id=True)

    def show(stage: str, done: int, total: int) -> None:
        bar = f'<progress value="{done}" max="{total}"></progress> {done}/{total},' if total else ""
        place.update(HTML(f"{html.escape(stage)} {bar} {time.perf_counter() - began:.0f} s"))

    try:
        yield show
    finally:
        place.update(HTML(""))
