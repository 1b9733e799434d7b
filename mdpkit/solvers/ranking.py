"""`best_sets`: the few best sets, by Lawler's (1972) partition of the sets that are left.

Once a set {a, b, c} is listed, every other set lacks a, or holds a and lacks b, or holds a and b
and lacks c. Each of these regions is the same problem with more items included and excluded.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mdpkit._support.arguments import whole_number
from mdpkit._support.arrays import highest
from mdpkit._support.clock import Clock
from mdpkit.errors import InfeasibleError, NoSolutionError
from mdpkit.model.budget import Budget
from mdpkit.model.constraints import Quota
from mdpkit.model.problem import Problem, improvement
from mdpkit.model.result import Progress, Result, TracePoint
from mdpkit.model.run import Solver
from mdpkit.solvers.choosing import adds_constraints, as_solver
from mdpkit.solvers.solve import Solving, warn_of_repeats

_FIRST_SHARE = 0.5  # Of the time, for the best set: its bound also serves all the others.
_SWAP_CANDIDATES = 64


def best_sets(
    problem: Problem,
    count: int,
    solver: str | Solver = "auto",
    time_limit: float | None = None,
    max_iterations: int | None = None,
    target: float | None = None,
    seed: int = 0,
    threads: int = 1,
    initial: Iterable[int] | None = None,
    callback: Callable[[Progress], object] | None = None,
) -> list[Result]:
    """Find the `count` best distinct sets.

    Parameters
    ----------
    problem : Problem
    count : int
        How many sets to give. Each after the first takes up to m further solves.
    time_limit : float, optional
        Seconds for the whole list. With neither limit, it is 10.
    max_iterations, target : optional
        As for `solve`, and for each of those solves.
    solver, seed, threads, initial, callback
        As for `solve`.

    Returns
    -------
    list of Result
        Best first, and fewer than `count` only if no more sets exist or none was found in time.
        A bound, and so "optimal", speaks of the sets that are not listed earlier: an optimal third
        set is proved to be the third best.

    Examples
    --------
    >>> results = best_sets(Problem.from_points([0, 1, 4, 9], 2), 3)
    >>> [(result.selected.tolist(), result.objective) for result in results]
    [([0, 3], 9.0), ([1, 3], 8.0), ([2, 3], 5.0)]
    """
    count = whole_number("the number of sets", count, 1)
    budget = Budget(time_limit, max_iterations, target)
    ranking = _Ranking(count, as_solver(solver), budget, seed, threads, callback)
    try:
        results = ranking.results(problem, initial)
    except KeyboardInterrupt as interrupt:
        if ranking.first is not None:  # Otherwise its result is already of the whole problem.
            interrupt.result = ranking.first  # type: ignore[attr-defined]
        raise
    warn_of_repeats(problem, results[0])
    return results


@dataclass(eq=False)
class _Region:
    """The sets of `problem`: none is worth more than `bound`, and `best` is the best one known."""

    problem: Problem
    bound: float
    best: np.ndarray | None = None
    objective: float = -math.inf
    result: Result | None = None  # Of solving the region, if there was time for that.
    found_at: float = 0.0


class _Ranking:
    def __init__(
        self,
        count: int,
        solver: Solver,
        budget: Budget,
        seed: int,
        threads: int,
        callback: Callable[[Progress], object] | None,
    ) -> None:
        self._count = count
        self._solver = solver
        self._budget = budget
        self._seed = seed
        self._threads = threads
        self._callback = callback
        self._clock = Clock()
        self._listed: list[_Region] = []
        self._open: list[_Region] = []
        self.first: Result | None = None

    def results(self, problem: Problem, initial: Iterable[int] | None) -> list[Result]:
        root = _Region(problem, math.inf)
        with self._clock.enclosing():
            self._solve(root, _FIRST_SHARE if self._count > 1 else 1.0, initial)
            assert root.result is not None
            self.first = root.result
            self._listed.append(root)
            while len(self._listed) < self._count:
                self._split(self._listed[-1])
                found = [region for region in self._open if region.best is not None]
                if not found:
                    break
                self._listed.append(max(found, key=lambda region: region.objective))
                self._open.remove(self._listed[-1])
            else:
                self._open.append(self._listed[-1])  # Its other sets were never split off.
        unlisted = max((region.bound for region in self._open), default=-math.inf)
        results = [self._result(region, root.result, unlisted) for region in self._listed]
        return sorted(results, key=lambda result: -result.objective)

    @property
    def _seconds_left(self) -> float:
        return max(0.0, self._budget.seconds - self._clock())

    def _solve(self, region: _Region, share: float, initial: Iterable[int] | None) -> None:
        """Spend `share` of the time that is left on `region`."""
        budget = self._budget
        if budget.seconds < math.inf:
            budget = replace(budget, time_limit=share * self._seconds_left)
        began = self._clock()
        result = Solving(
            region.problem, self._solver, budget, self._seed, self._threads, initial, self._callback
        ).result()
        region.result = result
        region.best = result.selected
        region.objective = result.objective
        region.found_at = began + result.time_to_best
        if result.bound is not None:
            region.bound = min(region.bound, result.bound)

    def _split(self, parent: _Region) -> None:
        """Open the regions that hold the parent's other sets, and solve those worth solving."""
        children = [_Region(problem, parent.bound) for problem in _other_sets(parent)]
        self._open += children
        wanted = self._count - len(self._listed)
        if not adds_constraints(self._solver):
            self._start_from_swaps(parent, children, wanted)
        children.sort(key=lambda region: -region.objective)
        for done, child in enumerate(children):
            values = sorted((region.objective for region in self._open), reverse=True)
            is_outranked = len(values) >= wanted and values[wanted - 1] >= child.bound
            if is_outranked or self._seconds_left == 0:
                continue
            try:
                with suppress(NoSolutionError):
                    self._solve(child, 1 / (wanted * (len(children) - done)), child.best)
            except InfeasibleError:
                self._open.remove(child)

    def _start_from_swaps(self, parent: _Region, children: list[_Region], wanted: int) -> None:
        """Give each child a good set that is one swap from the parent's, where that is feasible."""
        assert parent.best is not None
        problem = parent.problem

        def values_of(items: np.ndarray, kept: np.ndarray) -> np.ndarray:
            objective = problem.objective_function
            return objective.insertion_values(problem.oracle, problem.scores, kept, items)

        pool = np.setdiff1d(problem.undecided, parent.best)
        if self._seconds_left > 0:
            pool = pool[highest(values_of(pool, parent.best), _SWAP_CANDIDATES)]
        pool = pool[:_SWAP_CANDIDATES]
        for done, child in enumerate(children):
            if self._seconds_left == 0 and done >= wanted:
                return
            kept = np.setdiff1d(parent.best, child.problem.exclude)
            for item in pool[np.argsort(-values_of(pool, kept), kind="stable")]:
                if child.problem.is_feasible(swapped := np.union1d(kept, item)):
                    child.best = swapped
                    child.objective = parent.objective + improvement(problem, parent.best, swapped)
                    child.found_at = self._clock()
                    break

    def _result(self, region: _Region, first: Result, unlisted_bound: float) -> Result:
        assert region.best is not None
        labels = region.problem.labels
        objective = region.problem.objective(region.best)
        bound = None if unlisted_bound == math.inf else max(unlisted_bound, objective)
        is_proved = bound == objective
        seconds = self._clock()
        solved = region.result or replace(first, stop_reason="time", iterations=0, start=None)
        reason = "finished" if solved.stop_reason == "proof" else solved.stop_reason
        trace = (TracePoint(region.found_at, objective, bound),)
        return replace(
            solved,
            selected=region.best,
            labels=region.best.tolist() if labels is None else [labels[i] for i in region.best],
            objective=objective,
            bound=bound,
            status="optimal" if is_proved else "feasible",
            stop_reason="proof" if is_proved else reason,
            seconds=seconds,
            time_to_best=region.found_at,
            trace=first.trace if solved is first else trace,
            root_bound=first.root_bound,
            time_to_proof=(first.time_to_proof if solved is first else seconds)
            if is_proved
            else None,
        )


def _other_sets(region: _Region) -> Iterator[Problem]:
    """Problems that share out the region's sets, all but its best."""
    assert region.best is not None
    problem = region.problem
    if problem.m is None or problem.n - len(problem.exclude) > problem.m:
        undecided = np.setdiff1d(region.best, problem.include)
        for kept, item in enumerate(undecided):
            include = np.union1d(problem.include, undecided[:kept])
            yield replace(problem, include=include, exclude=np.union1d(problem.exclude, item))
    if problem.m is None:
        larger = Quota(np.zeros(problem.n, int), len(region.best) + 1, name="the size")
        constraints = (*problem.constraints, larger.aligned(None, problem.n))
        yield replace(problem, include=region.best, constraints=constraints)
