"""Work in rounds: each thread does a fixed amount, so the outcome does not depend on timing."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

SLICE = 4_000_000  # The work of one round, in estimated nanoseconds.

_Outcome = TypeVar("_Outcome")


def side_by_side(jobs: Sequence[Callable[[], _Outcome]]) -> list[_Outcome]:
    """Do each job on a thread of its own, the first on this one."""
    if len(jobs) == 1:
        return [jobs[0]()]
    with ThreadPoolExecutor(len(jobs) - 1) as pool:
        others = [pool.submit(job) for job in jobs[1:]]
        return [jobs[0](), *(other.result() for other in others)]


def shares(total: float, each: int, parts: int) -> list[int]:
    """`each` for every one of the parts, or as near as `total` allows."""
    granted = int(min(total, each * parts))
    return [granted // parts + (part < granted % parts) for part in range(parts)]
