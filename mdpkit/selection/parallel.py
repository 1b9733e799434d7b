"""Spreading a selector's work over threads."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from mdpkit._support.progress import with_progress
from mdpkit._support.threads import blas_threads

# Coordinates compared in one call of a kernel. Ctrl-C is noticed between calls.
STEPS_PER_CALL = 1 << 28

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")


def map_in_threads(
    stage: str, work: Callable[[_Item], _Outcome], items: Iterable[_Item], n_jobs: int | None
) -> list[_Outcome]:
    """`work` on each item, in order. BLAS keeps to one thread, so n_jobs changes no rounding."""
    parts = list(items)
    threads = effective_n_jobs(None if n_jobs is None else int(n_jobs))
    outcomes: Iterable[_Outcome] = map(work, parts)
    with blas_threads(1):
        if len(parts) > 1 and threads > 1:
            pool = Parallel(threads, require="sharedmem", return_as="generator")
            outcomes = pool(delayed(work)(part) for part in parts)
        return list(with_progress(stage, outcomes, len(parts)))
