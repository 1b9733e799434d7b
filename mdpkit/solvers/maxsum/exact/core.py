"""The dense core of a problem: the items still undecided, in units that suit floating point."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mdpkit._support.arrays import all_integers, highest, off_diagonal
from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_memory
from mdpkit.distances.matrix import Matrix
from mdpkit.model import proof
from mdpkit.model.copies import Copies
from mdpkit.model.problem import Problem, improvement
from mdpkit.model.proof import Precision
from mdpkit.model.restriction import Restriction, lifted, restrict
from mdpkit.model.run import Run
from mdpkit.model.spread import deciding_spread, sample_positions
from mdpkit.solvers.maxsum.bounds.base import LinearBound
from mdpkit.solvers.maxsum.bounds.capping import Capped, cap_decisive
from mdpkit.solvers.maxsum.bounds.copy_shift import added_distances
from mdpkit.solvers.maxsum.bounds.dense_rules import DenseRules, whole_limits

CORE_PASSES = 8  # About how often building a core reads its matrix.
_LARGEST_WHOLE_SPREAD = 1e11  # Past it, the tolerance could hide a difference of 1.


@dataclass(frozen=True)
class Core:
    """Choose `k` of `items`, given the `chosen` ones. Both are positions in the run's problem.

    Every ordered set (see `model.copies`) that beats the incumbent lies in the core; the incumbent
    itself may not.

    Attributes
    ----------
    matrix, linear : ndarray
        The distances and each item's own value, capped as by `cap_decisive`, divided by `unit`.
    forced_by_score : ndarray
        From `cap_decisive`.
    rules : DenseRules or None
    copies : Copies
        Putting a copy in the place of a later one never lowers a set's value.
    may_exchange : bool
        Whether every set of k items is known to be feasible.
    unit : float
        A power of two.
    spread : float
        No two sets differ by more.
    precision : Precision
        That of the native bounds, in the core's terms.
    shift : float
        A shift that makes the relaxation concave, or minus infinity if none is known.
    reference, reference_value : ndarray, float
        Some set of the run's problem, and its value in the core's terms.
    """

    run: Run
    matrix: np.ndarray
    linear: np.ndarray
    forced_by_score: np.ndarray
    rules: DenseRules | None
    copies: Copies
    may_exchange: bool
    k: int
    items: np.ndarray
    chosen: np.ndarray
    unit: float
    spread: float
    precision: Precision
    shift: float
    reference: np.ndarray
    reference_value: float

    @classmethod
    def of(cls, part: Restriction, run: Run, exchanges: bool = True) -> "Core":
        """The core of a part of the run's problem that leaves a choice, 0 < m < n.

        With `exchanges` false, sets may be infeasible for reasons that the problem does not show.
        """
        problem = part.problem
        k = problem.m
        check_memory(24 * problem.n**2, f"a proof on {problem.n:,} items", "use the solver auto")
        # One item has no pairs. Their size would still set the rounding, unseen by the spread.
        given = problem.oracle.matrix(run) if k > 1 else np.zeros((problem.n, problem.n))
        incumbent = _projected_incumbent(part, run)
        may_exchange = exchanges and not problem.rules
        capped = cap_decisive(given, problem.scores, k, incumbent, may_exchange=may_exchange)
        matrix = capped.matrix
        span = float(matrix.max())
        linear_span = float(capped.scores.max())
        unit = math.ldexp(1, math.frexp(max(span, linear_span / k))[1])
        spread = span * math.comb(k, 2) + linear_span * k

        deciding = _deciding_spread(given, problem.scores, k, capped)
        # Whole steps inside a part say nothing of an incumbent that lies outside it.
        integral = (incumbent is not None or run.best is None) and spread < _LARGEST_WHOLE_SPREAD
        # The user's values are asked, as shifting by a huge one rounds the rest to whole numbers.
        integral = integral and all_integers(problem.scores[None]) and all_integers(given)
        shift = -math.inf
        if problem.oracle.is_negative_type and not capped.has_raised_pairs:
            # A shift of 0 was safe before the lowest distance was subtracted.
            shift = -capped.lowest_distance / unit - 1e-13

        matrix /= unit
        linear = capped.scores / unit
        reference = _nearest(capped.forced_by_score, part.free, k, run)
        return cls(
            run=run,
            matrix=matrix,
            linear=linear,
            forced_by_score=capped.forced_by_score,
            rules=_dense_rules(problem, run),
            copies=Copies.in_run(run, part.free) if exchanges else Copies(np.arange(problem.n)),
            may_exchange=may_exchange,
            k=k,
            items=part.free,
            chosen=part.chosen,
            unit=unit,
            spread=spread / unit,
            precision=_precision(spread / unit, deciding / unit, 1 / unit if integral else 0.0),
            shift=shift,
            reference=part.lift(reference),
            reference_value=_value(matrix, linear, reference),
        )

    @property
    def n(self) -> int:
        """The number of undecided items."""
        return len(self.items)

    @property
    def has_choice(self) -> bool:
        """Whether the core has several sets. With k above n it has none."""
        return 0 < self.k < self.n

    def cutoff(self) -> float:
        """The value that a set must beat to be worth a search."""
        return self.incumbent() + self.precision.slack

    def incumbent(self) -> float:
        """The incumbent's value in the core's terms. Without one, a value below every set's."""
        if self.run.best is None:
            # Values start at 0, unless the core was `reshaped`.
            least = self.k * self.linear.min(initial=0) + self.k**2 * self.matrix.min(initial=0)
            return float(least) - 1 - self.precision.slack
        gain = improvement(self.run.problem, self.reference, self.run.best)
        return self.reference_value + gain / self.unit

    def lift(self, selected: np.ndarray) -> np.ndarray:
        """The run's set for a set of the core."""
        return lifted(self.chosen, self.items, selected)

    def restriction(self) -> Restriction:
        """The core in the user's own values. It lacks items that conflict with chosen ones."""
        return restrict(self.run.problem, np.sort(self.chosen), self.items, self.run)

    def nearest(self) -> np.ndarray:
        """A set that heeds `forced_by_score`, with as much of the incumbent as it can have."""
        return _nearest(self.forced_by_score, self.items, self.k, self.run)

    def submit(self, selected: np.ndarray) -> bool:
        """Submit a set of the core if it is feasible, and say whether it is."""
        return self.run.offer(self.lift(selected))

    def submit_only_set(self) -> None:
        """Submit the set, if any, of a core that has no choice."""
        if self.k in (0, self.n):
            self.submit(np.arange(self.k))

    def submit_bound(self, bound: float, precision: Precision | None = None) -> bool:
        """Submit a bound on the core's sets, and say whether it leaves nothing to search for.

        That is a proof, of optimality or of infeasibility, unless the `precision` is too low.
        """
        run = self.run
        precision = precision or self.precision
        incumbent = self.incumbent()
        excess = bound - incumbent
        is_closed = bound <= incumbent + precision.slack
        if is_closed and (precision.can_prove or excess > -precision.error):
            excess = precision.slack  # Fixing and pruning have left out the sets up to here.
        if run.best is not None:
            run.submit_excess(excess * self.unit, precision.scaled(self.unit))
        elif is_closed:
            run.submit_bound(-math.inf)
        else:
            room = (bound + precision.error - self.reference_value) * self.unit
            run.submit_bound(proof.bound_above(run.problem.objective(self.reference), room))
        return is_closed

    def reshaped(self, shifts: np.ndarray) -> "Core":
        """The same values for all sets of k, but a concave form with a shift for each item."""
        matrix = self.matrix - (shifts[:, None] + shifts) / 2
        np.fill_diagonal(matrix, 0)
        linear = self.linear + (self.k - 1) * shifts / 2
        return replace(self, matrix=matrix, linear=linear, shift=-math.inf)

    def with_copies_apart(self) -> "Core":
        """The same values for ordered sets, but a form that allows a larger shift."""
        copies = self.copies
        added = added_distances(Matrix(self.matrix), copies)
        if not added.any():
            return self
        matrix = self.matrix + added * (copies.first[:, None] == copies.first)
        np.fill_diagonal(matrix, 0)
        linear = self.linear - added * np.minimum(copies.ranks, self.k)
        return replace(self, matrix=matrix, linear=linear, shift=-math.inf)

    def fixed(self, bound: LinearBound, keeps_ties: bool = False) -> tuple["Core", np.ndarray]:
        """Without the items whose other choice would leave no better set, and which are kept.

        With `keeps_ties`, or too wide a tolerance, only sets that are surely worse are lost.
        """
        is_cautious = keeps_ties or not self.precision.can_prove
        cutoff = self.incumbent() - self.precision.tolerance if is_cautious else self.cutoff()
        return self.decided(*bound.decisions(cutoff)) if bound.value > cutoff else self.emptied()

    def decided(self, is_chosen: np.ndarray, is_free: np.ndarray) -> tuple["Core", np.ndarray]:
        """With the items of one mask chosen and those of another left free, and which stay free.

        Items that conflict with a chosen one do not.
        """
        if is_free.all():
            return self, is_free
        k = self.k - int(is_chosen.sum())
        rules = self.rules
        if rules is not None:
            is_conflicting = rules.conflicting_with(is_chosen)
            if k < 0 or (is_conflicting & is_chosen).any():
                return self.emptied()
            is_free = is_free & ~is_conflicting
            rules = rules.restricted(is_chosen, is_free, k) if 0 < k < is_free.sum() else None
        chosen = np.flatnonzero(is_chosen)
        smaller = replace(
            self,
            matrix=self.matrix[np.ix_(is_free, is_free)],
            linear=(self.linear + self.matrix[chosen].sum(axis=0))[is_free],
            forced_by_score=self.forced_by_score[is_free],
            rules=rules,
            copies=self.copies.take(is_free),
            k=k,
            items=self.items[is_free],
            chosen=np.concatenate([self.chosen, self.items[chosen]]),
            reference_value=self.reference_value - _value(self.matrix, self.linear, chosen),
        )
        return smaller, is_free

    def emptied(self) -> tuple["Core", np.ndarray]:
        """As `decided`, for a core that is found to have no set worth a search."""
        nothing = np.zeros(self.n, bool)
        return replace(self.decided(nothing, nothing)[0], k=1), nothing


def _precision(spread: float, deciding: float, step: float) -> Precision:
    """Half of the tolerance is for rounding, and half for the sets that a search leaves out."""
    wanted = min(proof.NATIVE_TOLERANCE * spread, proof.LOOSEST_TOLERANCE * deciding)
    tolerance = max(wanted, proof.LEAST_TOLERANCE * spread)
    return Precision(tolerance / 2, tolerance, deciding, step)


def _deciding_spread(given: np.ndarray, scores: np.ndarray, k: int, capped: Capped) -> float:
    """From the user's values, which have all their digits, without those that were capped."""
    lowest = np.float64(capped.lowest_distance)
    sample = sample_positions(len(given))
    pairs = off_diagonal(given)
    return deciding_spread(
        np.maximum(given[np.ix_(sample, sample)], lowest),
        scores[capped.forced_by_score == 0],
        k,
        (np.maximum(pairs[rows], lowest) for rows in blocks(*pairs.shape)),
    )


def _value(matrix: np.ndarray, linear: np.ndarray, selected: np.ndarray) -> float:
    return float(linear[selected].sum() + matrix[np.ix_(selected, selected)].sum() / 2)


def _nearest(forced_by_score: np.ndarray, items: np.ndarray, k: int, run: Run) -> np.ndarray:
    is_in_incumbent = np.isin(items, [] if run.best is None else run.best)
    return highest(2 * forced_by_score + is_in_incumbent, k)


def _projected_incumbent(part: Restriction, run: Run) -> np.ndarray | None:
    """The incumbent as a set of the part, if it is one."""
    if run.best is None:
        return None
    projected = part.project(run.best)
    return projected if np.array_equal(part.lift(projected), run.best) else None


def _dense_rules(problem: Problem, run: Run) -> DenseRules | None:
    rules = problem.rules
    if not rules:
        return None
    conflicts = None
    if rules.has_conflicts:
        items = np.arange(problem.n)
        conflicts = np.empty((problem.n, problem.n), bool)
        for rows in blocks(problem.n, problem.n):
            conflicts[rows] = rules.conflicts_between(problem.oracle, items[rows], items)
            run.check()
    lower, upper = whole_limits(rules.matrix, rules.lower, rules.upper)
    return DenseRules.of(rules.matrix, lower, upper, problem.m, conflicts=conflicts)
