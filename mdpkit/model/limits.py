"""What a solve has spent of its budget. It knows nothing of sets, so any kind of answer can use it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np

from mdpkit._support.clock import Clock
from mdpkit._support.interrupts import raise_if_interrupted
from mdpkit._support.threads import apply_blas_limit
from mdpkit.model.budget import Budget, BudgetSpent
from mdpkit.model.result import StopReason


class Limits:
    """The clock, the counts, the threads and the randomness of one solve.

    Attributes
    ----------
    counted : set of {"moves", "nodes"}
        What the solver's iterations are: the moves of its searches, or the nodes of its trees.
    """

    def __init__(
        self, budget: Budget, *, seed: int = 0, threads: int = 1, clock: Clock | None = None
    ) -> None:
        self.budget = budget
        self.rng = np.random.default_rng(seed)
        self.seed = seed
        self.threads = threads
        self.iterations = 0
        self.nodes: int | None = None
        self.counted: set[Literal["moves", "nodes"]] = {"moves"}
        self._clock = clock or Clock()
        self._reported_limit: StopReason | None = None

    @property
    def seconds(self) -> float:
        """The time since the solve began, without one-off work such as compilation."""
        return self._clock()

    @property
    def seconds_left(self) -> float:
        """The time until the limit, or infinity."""
        return max(0.0, self.budget.seconds - self.seconds)

    @property
    def iterations_left(self) -> float:
        """The iterations until the limit, or infinity."""
        limit = self.budget.max_iterations
        return math.inf if limit is None else max(0, limit - self.iterations)

    @property
    def moves_left(self) -> float:
        """The moves that the iteration limit still allows.

        :meta private:
        """
        return self.iterations_left if "moves" in self.counted else math.inf

    @property
    def nodes_left(self) -> float:
        """The nodes that the iteration limit still allows.

        :meta private:
        """
        return self.iterations_left if "nodes" in self.counted else math.inf

    @property
    def stop_reason(self) -> StopReason | None:
        """Why the solver should stop now, or None."""
        if self.seconds_left == 0:
            return "time"
        return "iterations" if self.iterations_left == 0 else self._reported_limit

    def count(self, iterations: int = 1) -> None:
        """Add to the iterations done.

        Parameters
        ----------
        iterations : int
            In whatever unit the solver documents.
        """
        self.iterations += int(iterations)

    def count_moves(self, moves: int) -> None:
        """Add to the moves made.

        :meta private:
        """
        if "moves" in self.counted:
            self.count(moves)

    def count_nodes(self, nodes: int = 1) -> None:
        """Add to the nodes explored.

        Parameters
        ----------
        nodes : int
        """
        self.nodes = (self.nodes or 0) + int(nodes)
        if "nodes" in self.counted:
            self.count(int(min(nodes, self.iterations_left)))

    def next_seed(self) -> int:
        """A seed for a kernel's own generator.

        :meta private:
        """
        return int(self.rng.integers(1 << 63))

    def should_stop(self) -> bool:
        """Whether a limit is reached."""
        raise_if_interrupted()
        return self.stop_reason is not None

    def check(self) -> None:
        """Raise BudgetSpent at a limit. That on iterations is left to the loops that count them."""
        if self.should_stop() and self.stop_reason != "iterations":
            raise BudgetSpent

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        """Stop the clock for one-off work, such as importing a library.

        Returns
        -------
        context manager
        """
        with self._clock.paused():
            yield
            apply_blas_limit()

    def report_limit(self, reason: StopReason) -> None:
        """Say that the solver stops at a limit, though the run's own is not yet reached.

        Parameters
        ----------
        reason : {"time", "iterations", "patience"}
        """
        self._reported_limit = reason
