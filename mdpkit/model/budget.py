"""When a solve must stop."""

import math
from dataclasses import dataclass

from mdpkit._support.arguments import number, whole_number

DEFAULT_SECONDS = 10.0
VALUE_TOLERANCE = 1e-9  # Relative. Published values are rounded, and so are sums of floats.


@dataclass(frozen=True)
class Budget:
    """The user's limits. Without one on time, iterations or patience, the time limit is ten seconds."""

    time_limit: float | None = None
    max_iterations: int | None = None
    target: float | None = None
    gap: float | None = None
    patience: float | None = None

    def __post_init__(self) -> None:
        if self.time_limit is not None:
            number("the time limit", self.time_limit, 0)
        if self.max_iterations is not None:
            whole_number("the iteration limit", self.max_iterations)
        if self.target is not None:
            number("the target", self.target)
        if self.gap is not None:
            number("the gap", self.gap, 0)
        if self.patience is not None:
            number("the patience", self.patience, 0)

    @property
    def seconds(self) -> float:
        """The time limit in force, or infinity."""
        if self.time_limit is not None:
            return self.time_limit
        has_other_limit = self.max_iterations is not None or self.patience is not None
        return math.inf if has_other_limit else DEFAULT_SECONDS


class BudgetSpent(Exception):
    """Unwinds a solver from deep inside a computation. `solve` catches it."""


def reaches(objective: float, target: float) -> bool:
    """Whether `objective` is as good as `target`, but for rounding."""
    return objective >= target - VALUE_TOLERANCE * abs(target)


def relative_gap(objective: float, bound: float) -> float:
    """By what share of the objective the bound exceeds it."""
    return (bound - objective) / abs(objective) if objective else math.inf
