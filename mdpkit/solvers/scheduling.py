"""Running searches on threads without losing reproducibility.

A task is a generator that yields a Step every few milliseconds. Tasks may run at the same time,
but their steps reach the Run in the order in which the tasks were started.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import NamedTuple

import numpy as np

from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run

_POLL_SECONDS = 0.02


class Step(NamedTuple):
    iterations: int
    found: np.ndarray | None = None  # A set, if the task has improved on its earlier ones.
    promising: bool = True  # False spares the run from scoring a set that cannot be its best.


Task = Iterator[Step]


class SearchPool:
    """Starts tasks, and gives back each one's last set. Raises BudgetSpent when the run is over.

    `lift` maps the tasks' sets to the run's problem, where they search only a part of it.
    `between` is called on the run's thread after each step, for other work to take a turn.
    """

    def __init__(
        self,
        run: Run,
        lift: Callable[[np.ndarray], np.ndarray] = np.asarray,
        between: Callable[[], None] = lambda: None,
    ) -> None:
        self.run, self._lift, self._between = run, lift, between
        self._pool = ThreadPoolExecutor(run.threads) if run.threads > 1 else None
        self._started: deque[Task] = deque()
        self._allotted: deque[int] = deque()  # What each task may still use.
        self._closing = False

    def __enter__(self) -> "SearchPool":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def allot(self, wanted: int) -> int:
        """Reserve up to `wanted` iterations for the next task, so that the limit is never passed."""
        left = self.run.iterations_left - sum(self._allotted)
        granted = wanted if left == math.inf else max(0, min(wanted, int(left)))
        self._allotted.append(granted)
        return granted

    def has_room(self) -> bool:
        """Whether to start another task. Tasks differ in length, so threads need a queue."""
        return len(self._started) < 2 * self.run.threads - 1

    def seed(self) -> int:
        return int(self.run.rng.integers(1 << 63))

    def start(self, task: Task) -> None:
        if self._pool is not None:
            steps: SimpleQueue[Step | None] = SimpleQueue()
            future = self._pool.submit(self._drain, task, steps)
            task = self._follow(steps, future.result)
        self._started.append(task)

    def finish(self) -> np.ndarray:
        """Wait for the oldest task, submitting what it finds."""
        last = np.empty(0, np.int64)
        for step in self._started.popleft():
            self._allotted[0] -= step.iterations
            self.run.count(step.iterations)
            if step.found is not None:
                last = step.found
                if step.promising:
                    self.run.submit(self._lift(last))
            self.run.check()
            self._between()
        self._allotted.popleft()
        if self.run.iterations_left == 0:
            raise BudgetSpent
        return last

    def run_all(self, tasks: Iterable[Task]) -> list[np.ndarray]:
        for task in tasks:
            self.start(task)
        return [self.finish() for _ in range(len(self._started))]

    def _drain(self, task: Task, steps: SimpleQueue) -> None:
        try:
            for step in task:
                steps.put(step)
                if self._closing:
                    return
        finally:
            steps.put(None)

    def _follow(self, steps: SimpleQueue, raise_any_error: Callable[[], None]) -> Task:
        while True:
            try:
                if (step := steps.get(timeout=_POLL_SECONDS)) is None:
                    return raise_any_error()
                yield step
            except Empty:
                self.run.check()


def random_set(rng: np.random.Generator, n: int, m: int) -> np.ndarray:
    return np.sort(rng.choice(n, m, replace=False))


def first_set(problem: Problem, run: Run) -> np.ndarray:
    """The user's start or a random one, submitted so that the run always has an answer."""
    start = random_set(run.rng, problem.n, problem.m) if run.initial is None else run.initial
    run.submit(start)
    return start
