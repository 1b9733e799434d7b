"""Work on several threads, with results that do not depend on timing."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from mdpkit.model.budget import BudgetSpent
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import Outcome, Step, Work, record, with_steps

_POLL_SECONDS = 0.02


def side_by_side(jobs: Sequence[Callable[[], Outcome]]) -> list[Outcome]:
    """Do each short job on a thread of its own, the first on this one."""
    if len(jobs) == 1:
        return [jobs[0]()]
    with ThreadPoolExecutor(len(jobs) - 1) as pool:
        others = [pool.submit(job) for job in jobs[1:]]
        return [jobs[0](), *(other.result() for other in others)]


def dealt_out(total: float, each: int, parts: int) -> list[int]:
    """`each` for every one of the parts, or as near as `total` allows."""
    granted = int(min(total, each * parts))
    return [granted // parts + (part < granted % parts) for part in range(parts)]


class SearchPool:
    """Searches that run at the same time. Their steps reach the run in the order of their starts.

    `lift` maps their sets to the run's problem, where they search only a part of it.
    """

    def __init__(self, run: Run, lift: Callable[[np.ndarray], np.ndarray] = np.asarray) -> None:
        self.run = run
        self._lift = lift
        self._threads = ThreadPoolExecutor(run.threads) if run.threads > 1 else None
        self._started: deque[Work[Any]] = deque()
        self._allotted: deque[int] = deque()  # The moves that each search may still make.
        self._closing = False

    def __enter__(self) -> "SearchPool":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        if self._threads is not None:
            self._threads.shutdown(cancel_futures=True)

    def allot(self, wanted: int) -> int:
        """Reserve up to `wanted` moves for the next search, so that the limit is never passed."""
        granted = int(max(0, min(wanted, self.run.moves_left - sum(self._allotted))))
        self._allotted.append(granted)
        return granted

    def has_room(self) -> bool:
        """Whether to start another search. They differ in length, so threads need a queue."""
        return len(self._started) < 2 * self.run.threads - 1

    def start(self, search: Work[Any]) -> None:
        if self._threads is not None:
            steps: SimpleQueue[Step | None] = SimpleQueue()
            search = self._follow(steps, self._threads.submit(self._drain, search, steps).result)
        self._started.append(search)

    def oldest(self) -> Work[Any]:
        """Record the steps of the oldest search, and return its outcome."""
        outcome = yield from with_steps(self._record, self._started.popleft())
        self._allotted.popleft()
        if self.run.moves_left == 0:
            raise BudgetSpent
        return outcome

    def all(self) -> Work[list[Any]]:
        """`oldest`, for every search that is started."""
        outcomes = []
        while self._started:
            outcomes.append((yield from self.oldest()))
        return outcomes

    def _record(self, step: Step) -> Step:
        self._allotted[0] -= step.moves
        return record(step.lifted(self._lift), self.run)

    def _drain(self, search: Work[Outcome], steps: SimpleQueue) -> Outcome | None:
        try:
            while not self._closing:
                steps.put(next(search))
            return None
        except StopIteration as end:
            return end.value
        finally:
            steps.put(None)

    def _follow(self, steps: SimpleQueue, outcome: Callable[[], Outcome]) -> Work[Outcome]:
        while True:
            try:
                if (step := steps.get(timeout=_POLL_SECONDS)) is None:
                    return outcome()
                yield step
            except Empty:
                self.run.check()
