"""What a solve gives back, at its end and along the way."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

StopReason = Literal["proof", "time", "iterations", "target", "finished", "interrupt"]


class TracePoint(NamedTuple):
    """The best objective and bound at a moment when one of them improved."""

    seconds: float
    objective: float
    bound: float | None


@dataclass(frozen=True)
class Progress:
    """What a callback receives. While `compiling` is true, the clock stands still."""

    seconds: float
    iterations: int
    objective: float | None
    bound: float | None
    compiling: bool = False


@dataclass(frozen=True, eq=False)
class Result:
    """The best set that a solver found, and what it proved.

    Attributes
    ----------
    selected : sorted positions, from 0.
    labels : their labels (a DataFrame's index, a graph's nodes), or else their positions.
    objective : recomputed in float64 from the problem's data.
    bound : a proven upper bound on the objective, or None.
    status : "optimal" when proved, and "feasible" otherwise.
    stop_reason : "proof", "time", "iterations", "target", "finished" or "interrupt".
    seconds, time_to_best : on a clock that leaves out one-off compilation.
    iterations : in the unit that the solver documents.
    trace : a (seconds, objective, bound) tuple for each improvement.
    """

    selected: np.ndarray
    labels: list[Hashable] = field(repr=False)
    objective: float
    bound: float | None
    status: Literal["optimal", "feasible"]
    stop_reason: StopReason
    seconds: float
    time_to_best: float
    iterations: int
    trace: tuple[TracePoint, ...] = field(repr=False)

    @property
    def gap(self) -> float | None:
        """(bound - objective) / |objective|: 0 once proved, and None without a bound."""
        if self.bound is None:
            return None
        if self.status == "optimal":
            return 0.0
        return (self.bound - self.objective) / abs(self.objective) if self.objective else math.inf

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values for JSON, in which an infinite gap becomes None."""
        return vars(self) | {
            "selected": self.selected.tolist(),
            "labels": [x if isinstance(x, str | int) else str(x) for x in self.labels],
            "gap": None if self.gap == math.inf else self.gap,
            "trace": [list(point) for point in self.trace],
        }

    def __str__(self) -> str:
        proof = "" if self.gap is None or self.gap == 0 else f", within {self.gap:.3%} of the bound"
        return (
            f"{len(self.selected)} items with objective {self.objective:.12g} "
            f"({self.status}{proof}) after {self.seconds:.3g} s"
        )
