"""Making sure that Ctrl-C arrives.

Python drops a KeyboardInterrupt that it raises in a finaliser or in a weak reference's callback, and
numba turns one into a SystemError while a kernel hands back its arrays.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_pressed: list[int] = []  # Not an Event: a signal handler must take no lock.


@contextmanager
def remembering_interrupts() -> Iterator[None]:
    """After Ctrl-C in this block, `raise_if_interrupted` and the block's end raise it again."""
    handler = signal.getsignal(signal.SIGINT)
    if not (callable(handler) and _is_main_thread()):
        yield
        return

    def remember(number: int, frame: FrameType | None) -> None:
        try:
            handler(number, frame)
        except KeyboardInterrupt:
            _pressed.append(number)
            raise

    signal.signal(signal.SIGINT, remember)
    try:
        yield
    except Exception:
        raise_if_interrupted()
        raise
    else:
        raise_if_interrupted()
    finally:
        signal.signal(signal.SIGINT, handler)
        _pressed.clear()


def raise_if_interrupted() -> None:
    if _pressed and _is_main_thread():
        raise KeyboardInterrupt from None


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
