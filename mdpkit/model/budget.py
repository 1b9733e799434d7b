"""When a solve must stop."""

import math
from dataclasses import dataclass

from mdpkit._support.arguments import number, whole_number

DEFAULT_SECONDS = 10.0
VALUE_TOLERANCE = 1e-9  # Relative. Published values are rounded, and so are sums of floats.


@dataclass(frozen=True)
class Budget:
    """The user's limits. With neither of the first two, the time limit is ten seconds."""

    time_limit: float | None = None
    max_iterations: int | None = None
    target: float | None = None

    def __post_init__(self) -> None:
        if self.time_limit is not None:
            number("the time limit", self.time_limit, 0)
        if self.max_iterations is not None:
            whole_number("the iteration limit", self.max_iterations)
        if self.target is not None:
            number("the target", self.target)

    @property
    def seconds(self) -> float:
        """The time limit in force, or infinity."""
        if self.time_limit is not None:
            return self.time_limit
        return DEFAULT_SECONDS if self.max_iterations is None else math.inf


class BudgetSpent(Exception):
    """Unwinds a solver from deep inside a computation. `solve` catches it."""


def reaches(objective: float, target: float) -> bool:
    """Whether `objective` is as good as `target`, but for rounding."""
    return objective >= target - VALUE_TOLERANCE * abs(target)
