"""The two classic greedy constructions. Under constraints they look ahead, and may still fail."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import UNLIMITED, WorkControl, blocks
from mdpkit._support.memory import check_dense
from mdpkit.distances import Distances
from mdpkit.distances.matrix import Matrix
from mdpkit.model.constraints.rules import Rules
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.solvers.maxsum.lookahead import Lookahead

Pace = Callable[[], bool]  # Asked before each item; False has the best gains complete the set.
_MOST_TABULATED_POINTS = 400  # For so few, one matrix costs less than the separate rows.
_SWEEPS = 3
_ENTRIES_PER_PASS = 1 << 24


def tabulated(problem: Problem) -> Problem:
    """The same problem, with its matrix at hand if that is small."""
    if problem.oracle.is_stored or problem.n > _MOST_TABULATED_POINTS:
        return problem
    return replace(problem, oracle=Matrix(search_matrix(problem.oracle, problem.rules, UNLIMITED)))


def search_matrix(distances: Distances, rules: Rules, control: WorkControl) -> np.ndarray:
    """The matrix. Conflicts turn on a distance's last digit, so with them it is the exact one."""
    if distances.is_stored or not rules.has_conflicts:
        return distances.matrix(control)
    n = len(distances)
    check_dense(n)
    matrix = np.empty((n, n))
    for rows in blocks(n, n):
        matrix[rows] = distances.block(rows, slice(None))
        control.check()
    return matrix


def farthest_pair(problem: Problem, stop: Callable[[], bool] = lambda: False) -> np.ndarray:
    """The pair with the best objective, or the best so far once `stop` says so."""
    scores = problem.scores - problem.scores.max()
    items = np.arange(problem.n)
    if problem.oracle.is_stored:  # One row rules out most items, given each one's best distance.
        hopes = scores + problem.oracle.diversity_shares(2)
        first = int(hopes.argmax())
        values = _row(problem, first, UNLIMITED) + scores + scores[first]
        values[first] = -np.inf
        is_hopeful = hopes + hopes[first] > values.max()
        is_hopeful[[first, values.argmax()]] = True
        items = items[is_hopeful]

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
        gains += _row(problem, pair[1], control)
        return completed(problem, pair, gains, control, pace)
    allowed = Lookahead(problem.rules, problem.m).allows(slice(None), NO_ITEMS, problem.m)
    first = _best_allowed(gains, allowed, NO_ITEMS)
    gains = problem.scores + _row(problem, first, control)
    return completed(problem, np.array([first]), gains, control, pace)


def completed(
    problem: Problem, partial: np.ndarray, gains: np.ndarray, control: WorkControl, pace: Pace
) -> np.ndarray:
    """Add the best item to `partial` until there are m. Its `gains` are kept up to date."""
    rules = problem.rules
    lookahead = Lookahead(rules, problem.m)
    is_compatible = np.zeros(problem.n, bool)
    is_compatible[rules.compatible(problem.oracle, np.arange(problem.n), partial, control)] = True
    chosen = np.resize(partial, problem.m)
    for size in range(len(partial), problem.m):
        if not pace():
            return _filled(chosen[:size], gains, problem.m)
        allowed: np.ndarray | bool = True
        if rules:
            allowed = is_compatible & lookahead.allows(slice(None), chosen[:size], problem.m - size)
        chosen[size] = _best_allowed(gains, allowed, chosen[:size])
        row = _row(problem, chosen[size], control)
        gains += row
        if rules.has_conflicts:
            is_compatible &= ~rules.conflicts(row)
    return np.sort(chosen)


def by_dropping(
    problem: Problem, control: WorkControl, pace: Pace, stop: Callable[[], bool]
) -> np.ndarray:
    """Start from all items, and drop the worst until m are left. Conflicts are not looked at."""
    merits = -problem.scores
    for part in blocks(problem.n, problem.n, _ENTRIES_PER_PASS):
        merits -= problem.oracle.weighted_sums(np.arange(part.start, part.stop), None, control)
        if stop():
            break
    count = problem.n - problem.m
    lookahead = Lookahead(problem.rules, count, dropping=True)
    dropped = np.empty(count, np.int64)
    for size in range(count):
        if not pace():
            dropped = _filled(dropped[:size], merits, count)
            break
        allowed = lookahead.allows(slice(None), dropped[:size], count - size)
        dropped[size] = _best_allowed(merits, allowed, dropped[:size])
        merits += _row(problem, dropped[size], control)
    return np.setdiff1d(np.arange(problem.n), dropped)


def _best_allowed(gains: np.ndarray, allowed: np.ndarray | bool, taken: np.ndarray) -> int:
    """The best allowed item that is not taken. At a dead end, the best of any that is not."""
    saved = gains[taken]
    gains[taken] = -np.inf
    best = int((gains if allowed is True else np.where(allowed, gains, -np.inf)).argmax())
    if allowed is not True and (gains[best] == -np.inf or not np.asarray(allowed)[best]):
        best = int(gains.argmax())
    gains[taken] = saved
    return best


def _filled(taken: np.ndarray, gains: np.ndarray, size: int) -> np.ndarray:
    keys = gains.copy()
    keys[taken] = np.inf
    return highest(keys, size)


def _row(problem: Problem, item: int, control: WorkControl) -> np.ndarray:
    if problem.oracle.is_stored or problem.rules.has_conflicts:
        return problem.oracle.block(slice(item, item + 1), slice(None))[0]
    return problem.oracle.weighted_sums(np.array([item]), None, control)
