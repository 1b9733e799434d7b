"""Swaps in float64 on the problem's own distances, until none improves. They need no matrix."""

import math

import numpy as np

from mdpkit._support.blocks import WorkControl, blocks
from mdpkit.model.problem import Problem
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.rules.admission import can_join
from mdpkit.solvers.rules.requirements import Requirements

_TERM_ROUNDING = 4e-15  # Of the terms of a sum.


class Descent:
    """A feasible set that improves by swaps. `selected` is the current one, in no order."""

    def __init__(self, problem: Problem, start: np.ndarray, control: WorkControl) -> None:
        self.selected = start.copy()
        self._problem = problem
        self._control = control
        self._least = problem.oracle.smallest_possible
        self._gains = np.empty(0)

    def steepest(self, most_pairs: float = math.inf) -> Work[None]:
        """Make the best swap again and again. It heeds no constraint.

        It ends early once it has looked at `most_pairs` pairs.
        """
        self._refresh()
        is_fresh = True
        while most_pairs > 0:
            places, entering = self._candidates()
            most_pairs -= len(places) * len(entering)
            swap = self._best_swap(places, entering)
            if swap is not None and self._swap(*swap):
                is_fresh = False
                yield self._step(True)
            elif is_fresh or not self._may_drift:
                return
            else:
                self._refresh()
                is_fresh = True

    def item_by_item(self) -> Work[None]:
        """Give each chosen item in turn its best feasible replacement, until none has a better.

        One pass makes many swaps, and costs no more than one of `steepest`'s can.
        """
        requirements = Requirements.of(self._problem)
        self._refresh()
        while True:
            places, entering = self._candidates()
            has_swapped = False
            for place in places[np.argsort(self._gains[self.selected[places]], kind="stable")]:
                if swapped := self._replace(place, entering, requirements):
                    has_swapped = True
                    entering = self._candidates()[1]
                yield self._step(swapped)
            if not has_swapped:
                return
            if self._may_drift:
                self._refresh()

    @property
    def _may_drift(self) -> bool:
        """A large negative distance wipes out the digits of each gain that it passes through."""
        return self._least < 0

    def _step(self, has_swapped: bool) -> Step:
        return Step(self._problem.n, int(has_swapped), self.selected if has_swapped else None)

    def _refresh(self) -> None:
        sums = self._problem.oracle.weighted_sums(self.selected, None, self._control)
        self._gains = self._problem.scores + sums

    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """The places in `selected`, and the items outside it, that could be in a good swap."""
        costs = self._gains[self.selected] + self._least
        is_candidate = self._gains > costs.min()
        is_candidate[self.selected] = False
        entering = np.flatnonzero(is_candidate)
        return np.flatnonzero(costs < self._gains[entering].max(initial=-np.inf)), entering

    def _best_swap(self, places: np.ndarray, entering: np.ndarray) -> tuple[int, int] | None:
        places = places[np.argsort(self.selected[places])]  # Ties go to the first item.
        best = 0.0
        swap = None
        for rows in blocks(len(places), len(entering)):
            leaving = self.selected[places[rows]]
            changes = self._gains[entering] - self._gains[leaving, None]
            changes -= self._problem.oracle.block(leaving, entering)
            row, column = divmod(int(changes.argmax()), len(entering))
            if changes[row, column] > best:
                best = changes[row, column]
                swap = (places[rows][row], entering[column])
            self._control.check()
        return swap

    def _replace(self, place: int, entering: np.ndarray, requirements: Requirements) -> bool:
        problem = self._problem
        leaving = self.selected[place : place + 1]
        kept = np.delete(self.selected, place)
        entering = entering[self._gains[entering] > self._gains[leaving] + self._least]
        entering = entering[can_join(requirements, kept, entering)]
        changes = self._gains[entering] - self._gains[leaving]
        for part in blocks(len(entering), 16):  # A block of points copies their coordinates.
            changes[part] -= problem.oracle.block(leaving, entering[part])[0]
            self._control.check()
        better = np.flatnonzero(changes > 0)
        entering = entering[better[np.argsort(-changes[better], kind="stable")]]
        for part in blocks(len(entering), len(kept), 1 << 14):
            compatible = problem.rules.compatible(
                problem.oracle, entering[part], kept, self._control
            )
            if len(compatible):
                return self._swap(place, compatible[0])
        return False

    def _swap(self, place: int, entering: int) -> bool:
        """Make the swap, unless a fresh sum shows that its gain, or its fit, was only rounding."""
        problem = self._problem
        pair = np.array([self.selected[place], entering])
        swapped = self.selected.copy()
        swapped[place] = entering
        before, after = problem.oracle.block(pair, swapped)
        terms = after - before
        terms[place] = problem.scores[entering] - problem.scores[pair[0]]
        if terms.sum() <= _TERM_ROUNDING * np.abs(terms).sum():
            return False
        rules = problem.rules
        if rules and not rules.rows_kept(rules.totals(np.sort(swapped))).all():
            return False
        self.selected = swapped
        self._gains += problem.oracle.weighted_sums(pair, np.array([-1.0, 1.0]), self._control)
        return True
