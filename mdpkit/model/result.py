"""What a solve gives back, at its end and along the way."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

import numpy as np

StopReason = Literal["proof", "time", "iterations", "target", "finished", "interrupt"]


class TracePoint(NamedTuple):
    """The best objective and bound at a moment when one of them improved."""

    seconds: float
    objective: float
    bound: float | None


class Start(NamedTuple):
    """The set that a solver began with: what found it, its objective, and by when."""

    method: str
    objective: float
    seconds: float


@dataclass(frozen=True)
class Progress:
    """What a callback receives.

    Attributes
    ----------
    seconds : float
    iterations : int
    objective, bound : float or None
        The best so far, or None before the first.
    compiling : bool
        Whether the wait is for compilation, during which the clock stands still.
    """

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
    selected : ndarray
        Sorted positions, from 0. They keep every constraint.
    labels : list
        Their labels (a DataFrame's index, a graph's nodes), or else their positions.
    objective : float
        Recomputed in float64 from the problem's data.
    bound : float or None
        A proven upper bound on the objective.
    status : {"optimal", "feasible"}
        "optimal" only when proved.
    stop_reason : {"proof", "time", "iterations", "target", "finished", "interrupt"}
    seconds, time_to_best : float
        On a clock that includes set-up and scoring, and leaves out one-off compilation.
    iterations : int
        In the unit that the solver documents.
    trace : tuple of (seconds, objective, bound)
        One for each improvement.
    start : (method, objective, seconds) or None
        The warm start of an exact solver, or the user's `initial` set.
    root_bound : float or None
        The bound before any branching. For a model, its own continuous relaxation.
    nodes : int or None
        How many nodes of a search tree were explored.
    time_to_proof : float or None
        The seconds at which the bound met the objective.
    bound_source : str or None
        "solver" for a bound from the solver's own method. Anything else names what stood in.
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
    # The defaults also serve results that were pickled without these fields.
    start: Start | None = None
    root_bound: float | None = None
    nodes: int | None = None
    time_to_proof: float | None = None
    bound_source: str | None = None

    @property
    def gap(self) -> float | None:
        """`(bound - objective) / abs(objective)`: 0 once proved, and None without a bound."""
        if self.bound is None:
            return None
        if self.status == "optimal":
            return 0.0
        return (self.bound - self.objective) / abs(self.objective) if self.objective else math.inf

    def to_dict(self) -> dict[str, Any]:
        """Give the fields as plain values for JSON.

        Returns
        -------
        dict
            With `gap` too, which is None where it is infinite.
        """
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "start": None if self.start is None else self.start._asdict(),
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
