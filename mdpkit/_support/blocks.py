"""Long work in short blocks, which keep temporaries small and leave room to stop in between."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from mdpkit._support.threads import blas_threads

_BLOCK_ENTRIES = 1 << 18
_BLOCKS_PER_THREAD = 4  # Between two checks. With fewer, threads wait for the slowest block.


class WorkControl(Protocol):
    """What long work asks of its caller. A `Run` is one."""

    threads: int

    def check(self) -> None:
        """Raise if the work should be given up."""


class _Unlimited:
    threads = 1

    def check(self) -> None:
        pass


UNLIMITED: WorkControl = _Unlimited()


def blocks(rows: int, width: int, entries: int = _BLOCK_ENTRIES) -> Iterator[slice]:
    """Slices of `rows` rows that each hold about `entries` entries."""
    step = max(1, entries // max(1, width))
    return (slice(start, min(rows, start + step)) for start in range(0, rows, step))


def for_each(work: Callable[[slice], None], parts: Iterable[slice], control: WorkControl) -> None:
    """Do `work` on every part, on the threads of `control`, and check it along the way."""
    parts = list(parts)
    if control.threads == 1 or len(parts) == 1:
        for part in parts:
            work(part)
            control.check()
        return
    with blas_threads(1), ThreadPoolExecutor(control.threads) as pool:
        for batch in blocks(len(parts), 1, _BLOCKS_PER_THREAD * control.threads):
            list(pool.map(work, parts[batch]))
            control.check()
