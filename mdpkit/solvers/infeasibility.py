"""Naming a smallest set of rules that no set can keep, so that the user knows what to loosen."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import combinations

from mdpkit._support.blocks import UNLIMITED
from mdpkit._support.clock import Clock
from mdpkit.errors import InfeasibleError
from mdpkit.model.constraints.base import no_set_keeps
from mdpkit.model.exemptions import counting_all_pairs
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.solvers.preparing import given_items, left_to_decide

_MOST_SECONDS = 5.0
_LEAST_SECONDS = 1.0  # Even a solve that has used up its time owes a reason.
_SHARE_OF_A_TEST = 0.25  # Of the time that is left.

# A rule is a constraint's number, "include" or "exclude". A limit is a rule and one of its keys.
Rule = int | str
Limit = tuple[Rule, Hashable]
# Whether a problem is shown to be infeasible within so many seconds.
Refuter = Callable[[Problem, float], bool]


def explained(
    error: InfeasibleError, problem: Problem, refutes: Refuter, seconds_left: float
) -> InfeasibleError:
    """An error that names only limits in conflict, or `error` where that cannot be bettered.

    A limit is left out only once the others are shown to be infeasible without it. So the claim is
    always true, and the set is a smallest one unless time runs out.
    """
    try:
        left_to_decide(problem, UNLIMITED)
    except InfeasibleError:
        return error  # Counting names the two sides already.
    seconds = min(max(seconds_left, _LEAST_SECONDS), _MOST_SECONDS)
    search = _ConflictSearch(problem, refutes, seconds)
    with search.clock.enclosing():
        conflict = search.smallest_conflict()
    return InfeasibleError(_in_words(_with_only(problem, conflict)))


class _ConflictSearch:
    def __init__(self, problem: Problem, refutes: Refuter, seconds: float) -> None:
        self.clock = Clock()
        self._problem = problem
        self._refutes = refutes
        self._seconds = seconds
        self._limits_of: dict[Rule, list[Limit]] = {
            number: [(number, key) for key in constraint.limits()]
            for number, constraint in enumerate(problem.constraints)
        }
        for rule, items in (("include", problem.include), ("exclude", problem.exclude)):
            if items.size:
                self._limits_of[rule] = [(rule, None)]

    def smallest_conflict(self) -> list[Limit]:
        """The fewest rules, and of their limits only those that are needed."""
        rules = list(self._limits_of)
        needed = _irreducible(rules, lambda rest: self._conflict(self._limits(rest)))
        for size in range(1, len(needed)):
            for fewer in combinations(rules, size):
                if self.clock() > self._seconds / 2:
                    break
                if size < len(needed) and self._conflict(self._limits(list(fewer))):
                    needed = list(fewer)
        return _irreducible(self._limits(needed), self._conflict)

    def _limits(self, rules: list[Rule]) -> list[Limit]:
        return [limit for rule in rules for limit in self._limits_of[rule]]

    def _conflict(self, limits: list[Limit]) -> bool:
        left = self._seconds - self.clock()
        if left <= 0:
            return False
        problem = _with_only(self._problem, limits)
        if not problem.constraints:
            return False
        if problem.rules.conflicting_pair(problem.oracle, self._problem.include):
            return False  # Left to choice, these would be in conflict: that is no looser problem.
        return self._refutes(problem, _SHARE_OF_A_TEST * left)


def _irreducible(members: list, is_conflict: Callable[[list], bool]) -> list:
    """Drop halves, then quarters and so on, for as long as the rest is still a conflict."""
    size = len(members)
    while size > 1:
        size = (size + 1) // 2
        start = 0
        while start < len(members):
            rest = members[:start] + members[start + size :]
            if is_conflict(rest):
                members = rest
            else:
                start += size
    return members


def _with_only(problem: Problem, limits: list[Limit]) -> Problem:
    keys: dict[Rule, list[Hashable]] = {}
    for rule, key in limits:
        keys.setdefault(rule, []).append(key)
    if "include" not in keys:
        problem = replace(counting_all_pairs(problem), include=NO_ITEMS)
    constraints = [
        constraint.only(keys[number])
        for number, constraint in enumerate(problem.constraints)
        if number in keys
    ]
    exclude = problem.exclude if "exclude" in keys else NO_ITEMS
    return replace(problem, constraints=tuple(constraints), exclude=exclude)


def _in_words(problem: Problem) -> str:
    rules = [constraint.in_full() for constraint in problem.constraints]
    return no_set_keeps(rules, problem.m) + given_items(problem.include, problem.exclude)
