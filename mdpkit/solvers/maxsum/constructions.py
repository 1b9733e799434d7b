"""The greedy constructions. Under constraints they look ahead, and may still fail."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import UNLIMITED, WorkControl, blocks
from mdpkit.distances import Distances
from mdpkit.distances.matrix import Matrix
from mdpkit.model.constraints.rules import Rules
from mdpkit.model.problem import Problem
from mdpkit.solvers.maxsum.charges import charged_gains
from mdpkit.solvers.maxsum.edge_picks import EdgeGains, best_pair
from mdpkit.solvers.rules.admission import Admission
from mdpkit.solvers.rules.growing import Pace, Ranking, grow, grown_by_priority
from mdpkit.solvers.rules.requirements import Requirements

_MOST_TABULATED_POINTS = 400  # For so few, one matrix costs less than the separate rows.
_SWEEPS = 3
_ENTRIES_PER_PASS = 1 << 24


def tabulated(problem: Problem) -> Problem:
    """The same problem, with its matrix at hand if that is small."""
    if problem.oracle.is_stored or problem.n > _MOST_TABULATED_POINTS:
        return problem
    return replace(problem, oracle=Matrix(search_matrix(problem.oracle, problem.rules, UNLIMITED)))


def search_matrix(distances: Distances, rules: Rules, control: WorkControl) -> np.ndarray:
    """The matrix, which must be the exact one where distances decide conflicts."""
    return distances.exact_matrix(control) if rules.has_conflicts else distances.matrix(control)


def farthest_pair(problem: Problem, stop: Callable[[], bool] = lambda: False) -> np.ndarray:
    """The pair with the best objective, or the best so far once `stop` says so."""
    scores = problem.scores - problem.scores.max()
    items = np.arange(problem.n)
    if problem.oracle.is_stored or problem.oracle.is_sparse:
        # One row rules out most items, given each one's best distance.
        best_cases = scores + problem.oracle.diversity_shares(2)
        first = int(best_cases.argmax())
        values = _row(problem, first, UNLIMITED) + scores + scores[first]
        values[first] = -np.inf
        is_possible = best_cases + best_cases[first] > values.max()
        is_possible[[first, values.argmax()]] = True
        items = items[is_possible]
    if problem.oracle.is_sparse:
        return items[best_pair(problem.oracle.take(items).edges(), scores[items])]

    best = -np.inf
    pair = items[:2]
    for rows in blocks(len(items) - 1, len(items)):
        later = items[rows.start :]
        values = problem.oracle.block(items[rows], later)
        values += scores[items[rows], None] + scores[later]
        np.fill_diagonal(values, -np.inf)
        i, j = divmod(int(values.argmax()), len(later))
        if values[i, j] > best:
            best = values[i, j]
            pair = later[[i, j]]
        if stop():
            break
    return pair


def far_pair(problem: Problem, control: WorkControl) -> np.ndarray:
    """A good pair from a few sweeps, each of which goes to the item farthest from the last."""
    path = [0]
    for _ in range(_SWEEPS):
        values = _row(problem, path[-1], control) + problem.scores
        values[path[-1]] = -np.inf
        path.append(int(values.argmax()))
    return np.array(path[-2:])


def by_adding(problem: Problem, pair: np.ndarray, control: WorkControl, pace: Pace) -> np.ndarray:
    """Start from `pair`, and add the best item until there are m.

    Under constraints the pair only points the way: the first item is the best allowed against it.
    """
    gains = problem.scores + _row(problem, pair[0], control)
    if not problem.rules:
        return completed(problem, pair, gains + _row(problem, pair[1], control), control, pace)
    is_admitted = Admission(Requirements.of(problem)).mask()
    first = int(np.where(is_admitted, gains, -np.inf).argmax())
    gains = problem.scores + _row(problem, first, control)
    return completed(problem, np.array([first]), gains, control, pace)


def completed(
    problem: Problem, partial: np.ndarray, gains: np.ndarray, control: WorkControl, pace: Pace
) -> np.ndarray:
    """Add the best item to `partial`, against which all have these `gains`, until there are m."""
    is_open = np.zeros(problem.n, bool)
    is_open[problem.rules.compatible(problem.oracle, np.arange(problem.n), partial, control)] = True
    is_open[partial] = False
    candidates = _candidates(problem, np.where(is_open, gains, -np.inf), control)
    chosen = _grown(candidates, Admission(Requirements.of(problem), partial), pace)
    return _filled(chosen, gains, problem.m)


def by_adding_at_a_price(
    problem: Problem, guide: np.ndarray, control: WorkControl, pace: Pace
) -> np.ndarray:
    """Add the item with the best gain less its charge. The prices come from the set `guide`.

    Plain adding spends a budget on its first few items, however little they give for their cost.
    """
    net_gains, charges = charged_gains(problem, guide, control)
    candidates = _ChargedGains(problem, net_gains / problem.m, control, charges)
    chosen = _grown(candidates, Admission(Requirements.of(problem)), pace)
    return _filled(chosen, net_gains, problem.m)


def by_dropping(
    problem: Problem, control: WorkControl, pace: Pace, stop: Callable[[], bool]
) -> np.ndarray:
    """Peeling: start from all items, and drop the worst until m are left.

    If those hold a conflict, the items are taken back in reverse order, each if the rules allow.
    """
    merits = -problem.scores
    row_entries = 1 if problem.oracle.is_sparse else problem.n
    for part in blocks(problem.n, row_entries, _ENTRIES_PER_PASS):
        merits -= problem.oracle.weighted_sums(np.arange(part.start, part.stop), None, control)
        if stop():
            break
    requirements = Requirements.of(problem)
    candidates = _candidates(problem, merits.copy(), control, heeds_conflicts=False)
    dropped = _grown(candidates, Admission(requirements.on_dropped_items()), pace)
    kept = np.delete(np.arange(problem.n), _filled(dropped, merits, problem.n - problem.m))
    if problem.rules.conflicting_pair(problem.oracle, kept) is None:
        return kept
    ranks = np.full(problem.n, float(problem.n))
    ranks[dropped] = np.arange(len(dropped))
    candidates = _Gains(problem, ranks, control, adds_distances=False)
    return _filled(
        _grown(candidates, Admission(requirements), lambda: not stop()), ranks, problem.m
    )


class _Gains(Ranking):
    """Each pick adds its distances to the priorities, and closes the items in conflict with it."""

    def __init__(
        self,
        problem: Problem,
        gains: np.ndarray,
        control: WorkControl,
        adds_distances: bool = True,
        heeds_conflicts: bool = True,
    ) -> None:
        super().__init__(gains)
        self._problem = problem
        self._control = control
        self._adds_distances = adds_distances
        self._heeds_conflicts = heeds_conflicts and problem.rules.has_conflicts

    def add(self, item: int) -> None:
        row = _row(self._problem, item, self._control)
        if self._adds_distances:
            self.priorities += row
        if self._heeds_conflicts:
            self.close(self._problem.rules.conflicts(row))
        self.priorities[item] = -np.inf


class _ChargedGains(_Gains):
    """The charges are for a whole set, so each pick brings one m-th of them, and of the scores."""

    def __init__(
        self, problem: Problem, gains: np.ndarray, control: WorkControl, charges: np.ndarray
    ) -> None:
        super().__init__(problem, gains, control)
        self._share = (problem.scores - charges) / problem.m

    def add(self, item: int) -> None:
        super().add(item)
        self.priorities += self._share


def _candidates(
    problem: Problem, gains: np.ndarray, control: WorkControl, heeds_conflicts: bool = True
) -> Ranking:
    if problem.oracle.is_sparse:  # Then there are no conflicts.
        return EdgeGains(problem.oracle.edges(), gains)
    return _Gains(problem, gains, control, heeds_conflicts=heeds_conflicts)


def _grown(candidates: Ranking, admission: Admission, pace: Pace) -> np.ndarray:
    grow(candidates, admission, pace)
    return grown_by_priority(admission, candidates.priorities)


def _filled(taken: np.ndarray, gains: np.ndarray, size: int) -> np.ndarray:
    """`taken` in order, and after a dead end the best other items, whatever rules they break."""
    keys = gains.copy()
    keys[taken] = np.inf
    return highest(keys, size)


def _row(problem: Problem, item: int, control: WorkControl) -> np.ndarray:
    if problem.oracle.is_stored or problem.rules.has_conflicts:
        return problem.oracle.block(slice(item, item + 1), slice(None))[0]
    return problem.oracle.weighted_sums(np.array([item]), None, control)
