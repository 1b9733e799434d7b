"""The dense core of a problem: the items still undecided, in units that suit floating point."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mdpkit._support.arrays import all_integers, highest, off_diagonal
from mdpkit._support.memory import check_memory
from mdpkit.model.problem import improvement
from mdpkit.model.restriction import Restriction, lifted
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.bounds.scores import capped_scores

TOLERANCE = 1e-12  # Of the spread: about a thousand times what rounding does to a bound.
_OBJECTIVE_ROUNDING = 1e-14


def submit_excess(run: Run, excess: float) -> None:
    """Submit the bound that lies `excess` above the incumbent. Rounding must not make it a proof."""
    padded = run.objective + excess + _OBJECTIVE_ROUNDING * abs(run.objective)
    run.submit_bound(math.nextafter(padded, math.inf))


@dataclass(frozen=True)
class Core:
    """Choose `k` of `items`, given the `chosen` ones, both positions in the run's problem.

    Distances and linear terms start at 0, and are in multiples of `unit`, a power of two.
    Every set that beats the incumbent lies in the core; the incumbent itself may not.
    """

    run: Run
    matrix: np.ndarray
    linear: np.ndarray
    verdicts: np.ndarray  # From `capped_scores`. A set that ignores one is valued too highly.
    k: int
    items: np.ndarray
    chosen: np.ndarray
    unit: float
    spread: float  # No two sets differ by more.
    integral: bool
    shift: float  # Known to make the form concave, or minus infinity.

    @classmethod
    def of(cls, part: Restriction, run: Run) -> "Core":
        problem = part.problem
        check_memory(24 * problem.n**2, f"a proof on {problem.n:,} items", "use the solver auto")
        given, k = problem.oracle.matrix(run), problem.m
        low = float(off_diagonal(given).min())
        matrix = np.subtract(given, low, dtype=np.float64)
        np.fill_diagonal(matrix, 0)
        span = float(matrix.max())
        linear, verdicts = capped_scores(problem.scores, k, span)
        linear_span = float(linear.max())
        unit = math.ldexp(1, math.frexp(max(span, linear_span / k))[1])
        spread = span * k * (k - 1) / 2 + linear_span * k
        # Whole steps inside a part say nothing of an incumbent that lies outside it.
        integral = problem.n == run.problem.n and spread < 1e11
        integral = integral and all_integers(linear[None]) and all_integers(matrix)
        # Points are of negative type: a shift of 0 is safe before `low` is subtracted.
        shift = -low / unit - 1e-13 if problem.oracle.is_negative_type else -math.inf
        matrix /= unit
        sizes = (unit, spread / unit, integral, shift)
        return cls(run, matrix, linear / unit, verdicts, k, part.free, part.chosen, *sizes)

    @property
    def n(self) -> int:
        return len(self.items)

    def slack(self, tolerance: float = TOLERANCE) -> float:
        """By how much a set must beat the incumbent to count as better."""
        margin = tolerance * self.spread
        return max(margin, 1 / self.unit - margin) if self.integral else margin

    def lift(self, selected: np.ndarray) -> np.ndarray:
        return lifted(self.chosen, self.items, selected)

    def submit(self, selected: np.ndarray) -> None:
        self.run.submit(self.lift(selected))

    def nearest(self) -> np.ndarray:
        """A set of the core that heeds the verdicts, with as much of the incumbent as it can have."""
        assert self.run.best is not None
        return highest(2 * self.verdicts + np.isin(self.items, self.run.best), self.k)

    def incumbent(self) -> float:
        """The incumbent's value in the core's units, measured from a set of the core."""
        assert self.run.best is not None
        anchor = self.nearest()
        value = self.linear[anchor].sum() + self.matrix[anchor[:, None], anchor].sum() / 2
        return value + improvement(self.run.problem, self.lift(anchor), self.run.best) / self.unit

    def submit_bound(self, bound: float, tolerance: float = TOLERANCE) -> bool:
        """Submit a bound on the core's sets, and say whether it proves the incumbent optimal."""
        excess = bound - self.incumbent()
        if excess <= self.slack(tolerance):
            self.run.submit_bound(self.run.objective)
            return True
        excess = (excess + tolerance * self.spread) * self.unit
        if self.integral and self.run.objective.is_integer() and abs(self.run.objective) < 1e15:
            self.run.submit_bound(self.run.objective + max(1, math.floor(excess)))
        else:
            submit_excess(self.run, excess)
        return False

    def reshaped(self, shifts: np.ndarray) -> "Core":
        """The same values for all sets of k, but a concave form with a shift for each item."""
        matrix = self.matrix - (shifts[:, None] + shifts) / 2
        np.fill_diagonal(matrix, 0)
        linear = self.linear + (self.k - 1) * shifts / 2
        return replace(self, matrix=matrix, linear=linear, shift=-math.inf)

    def fixed(self, bound: float, slopes: np.ndarray) -> tuple["Core", np.ndarray]:
        """Without the items whose other choice would leave no better set, and which are kept."""
        room = bound - self.incumbent() - self.slack()
        first_out, last_in = np.sort(slopes)[self.n - self.k - 1 :][:2]
        must, kept = slopes - first_out >= room, last_in - slopes < room
        kept &= ~must
        if kept.all():
            return self, kept
        smaller = replace(
            self,
            matrix=self.matrix[np.ix_(kept, kept)],
            linear=(self.linear + self.matrix[must].sum(axis=0))[kept],
            verdicts=self.verdicts[kept],
            k=self.k - int(must.sum()),
            items=self.items[kept],
            chosen=np.concatenate([self.chosen, self.items[must]]),
        )
        return smaller, kept
