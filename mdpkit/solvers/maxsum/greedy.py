"""The two classic greedy constructions, and best-improvement swaps."""

from collections.abc import Callable

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import blocks
from mdpkit.model.problem import Problem, improvement
from mdpkit.model.run import Run

_EXACT_PAIR_POINTS = 5000


def solve(problem: Problem, run: Run, form: str, swaps: bool) -> None:
    selected = run.initial if swaps else None
    if selected is None:
        selected = (_add if form == "add" else _drop)(problem, run)
        run.submit(selected)
    if swaps:
        _descend(problem, selected, run)


def farthest_pair(problem: Problem, stop: Callable[[], bool] = lambda: False) -> np.ndarray:
    """The pair with the best objective, or the best so far once `stop` says so."""
    best, pair, scores = -np.inf, (0, 1), problem.scores - problem.scores.max()
    for rows in blocks(problem.n - 1, problem.n):
        values = problem.oracle.block(rows, slice(rows.start, None))
        values += scores[rows, None] + scores[rows.start :]
        np.fill_diagonal(values, -np.inf)
        i, j = divmod(int(values.argmax()), values.shape[1])
        if values[i, j] > best:
            best, pair = values[i, j], (rows.start + i, rows.start + j)
        if stop():
            break
    return np.array(pair)


def _row(problem: Problem, item: int, run: Run) -> np.ndarray:
    return problem.oracle.weighted_sums(np.array([item]), None, run)


def _far_pair(problem: Problem, run: Run) -> np.ndarray:
    if problem.oracle.is_stored or problem.n <= _EXACT_PAIR_POINTS:
        return farthest_pair(problem, run.should_stop)
    path = [0]
    for _ in range(3):
        values = _row(problem, path[-1], run) + problem.scores
        values[path[-1]] = -np.inf
        path.append(int(values.argmax()))
    return np.array(path[-2:])


def _add(problem: Problem, run: Run) -> np.ndarray:
    chosen = _far_pair(problem, run).tolist()
    gains = problem.scores + _row(problem, chosen[0], run) + _row(problem, chosen[1], run)
    gains[chosen] = -np.inf
    while len(chosen) < problem.m and not run.should_stop():
        chosen.append(int(gains.argmax()))
        gains += _row(problem, chosen[-1], run)
        gains[chosen[-1]] = -np.inf
        run.count()
    return np.array(chosen + highest(gains, problem.m - len(chosen)).tolist())


def _drop(problem: Problem, run: Run) -> np.ndarray:
    gains, kept = problem.scores.copy(), np.ones(problem.n, bool)
    for part in blocks(problem.n, problem.n, 1 << 24):
        gains += problem.oracle.weighted_sums(np.arange(part.start, part.stop), None, run)
        if run.should_stop():
            break
    for _ in range(problem.n - problem.m):
        if run.should_stop():
            break
        worst = int(gains.argmin())
        gains -= _row(problem, worst, run)
        gains[worst], kept[worst] = np.inf, False
        run.count()
    return highest(np.where(kept, gains, -np.inf), problem.m)


def _descend(problem: Problem, selected: np.ndarray, run: Run) -> None:
    distances = problem.oracle
    gains = problem.scores + distances.weighted_sums(selected, None, run)
    least = distances.smallest_possible
    while not run.should_stop():
        hopeful = gains > gains[selected].min() + least
        hopeful[selected] = False
        entering = np.flatnonzero(hopeful)
        leaving = selected[gains[selected] + least < gains[entering].max(initial=-np.inf)]
        best, swap = 0.0, None
        for rows in blocks(len(leaving), len(entering)):
            changes = gains[entering] - gains[leaving[rows], None]
            changes -= distances.block(leaving[rows], entering)
            u, v = divmod(int(changes.argmax()), len(entering))
            if changes[u, v] > best:
                best, swap = changes[u, v], (leaving[rows][u], entering[v])
            run.check()
        if swap is None:
            return
        swapped = np.sort(np.where(selected == swap[0], swap[1], selected))
        if improvement(problem, selected, swapped) <= 0:  # The gain was only rounding.
            return
        run.submit(selected := swapped)
        run.count()
        gains += distances.weighted_sums(np.array(swap), np.array([-1.0, 1.0]), run)
