"""What `solve` settles before a solver starts: decided items, counting, and trivial problems."""

import math
from dataclasses import dataclass

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import WorkControl
from mdpkit._support.clock import Clock
from mdpkit.errors import InfeasibleError
from mdpkit.model import items
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.constraints.counting import possible_sizes
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS, Restriction, restrict
from mdpkit.model.run import Run


@dataclass
class SetUpLimit:
    """The time limit, for work that precedes the Run.

    The first few blocks of work always pass, so that a small problem reaches its solver whatever
    the limit.
    """

    clock: Clock
    seconds: float
    threads: int
    free_checks: int = 4

    def check(self) -> None:
        self.free_checks -= 1
        if self.free_checks < 0 and self.clock() >= self.seconds:
            raise BudgetSpent


def whole(problem: Problem) -> Restriction:
    """The restriction that decides nothing."""
    return Restriction(problem, NO_ITEMS, np.arange(problem.n))


def left_to_decide(problem: Problem, control: WorkControl) -> Restriction:
    """Apply `include` and `exclude`. Raises InfeasibleError where counting shows a conflict."""
    if pair := problem.rules.conflicting_pair(problem.oracle, problem.include):
        first, second = (items.shown(item, problem.labels) for item in pair)
        raise InfeasibleError(f"the included items {first} and {second} break {_on_pairs(problem)}")
    if problem.constraints:
        try:
            _count(problem, problem.include, problem.undecided)
        except InfeasibleError as error:
            raise _smallest_counted_conflict(problem, error) from None
    part = restrict(problem, problem.include, problem.undecided, control)
    if problem.include.size and problem.rules.has_conflicts:
        try:
            _count(problem, problem.include, part.free)
        except InfeasibleError as error:
            cause = f"with {_on_pairs(problem)}{given_items(problem.include, NO_ITEMS)}"
            raise InfeasibleError(f"{error} ({cause})") from None
    return part


def _count(problem: Problem, chosen: np.ndarray, free: np.ndarray) -> None:
    smallest = problem.objective_function.smallest_size
    possible_sizes(problem.constraints, chosen, free, problem.m, smallest)


def _smallest_counted_conflict(problem: Problem, error: InfeasibleError) -> InfeasibleError:
    """The same kind of `error`, which names the included or excluded items only if it needs them."""
    include, exclude = problem.include, problem.exclude
    for chosen, barred in ((NO_ITEMS, NO_ITEMS), (include, NO_ITEMS), (NO_ITEMS, exclude)):
        free = np.delete(np.arange(problem.n), np.concatenate([chosen, barred]))
        try:
            _count(problem, chosen, free)
        except InfeasibleError as smaller:
            return InfeasibleError(f"{smaller}{given_items(chosen, barred)}")
    return InfeasibleError(f"{error}{given_items(include, exclude)}")


def given_items(include: np.ndarray, exclude: np.ndarray) -> str:
    """The end of a message about a conflict in which these take part."""
    names = [name for name, given in (("included", include), ("excluded", exclude)) if given.size]
    return f", given the {' and the '.join(names)} items" if names else ""


def _on_pairs(problem: Problem) -> str:
    return " and ".join(str(each) for each in problem.constraints if each.rules.has_conflicts)


def included_suffice(problem: Problem) -> bool:
    """Whether the size is free, and the included items alone are a set with no pair that counts.

    Every other set is judged by other pairs than theirs, so no solver of the rest accounts for it.
    """
    is_all_exempt = 1 < len(problem.pairs.exempt) == len(problem.include)
    return problem.m is None and is_all_exempt and problem.is_feasible(problem.include)


def any_set(problem: Problem) -> np.ndarray | None:
    """A feasible set that takes no search, for when there is no time for one."""
    missing = max(0, problem.sizes.start - len(problem.include))
    undecided = problem.undecided
    chosen = undecided[highest(problem.scores[undecided], missing)]
    selected = np.union1d(problem.include, chosen)
    return selected if problem.is_feasible(selected) else None


def solve_if_trivial(problem: Problem, run: Run) -> bool:
    """Settle a problem in which no pair is left to choose, and say whether this was one."""
    if problem.m is None and 0 in problem.sizes and problem.is_feasible(NO_ITEMS):
        best = NO_ITEMS  # Where the size may be free, no further item can help.
    elif problem.m == 0 or not problem.sizes:
        best = NO_ITEMS
    elif problem.m == problem.n or problem.n <= 1:
        best = np.arange(problem.n)
    elif problem.m == 1:
        allowed = np.flatnonzero(problem.rules.allow_alone(problem.n))
        objective = problem.objective_function
        values = objective.insertion_values(problem.oracle, problem.scores, NO_ITEMS, allowed)
        best = allowed[[values.argmax()]] if allowed.size else NO_ITEMS
    else:
        return False
    run.offer(best)
    run.submit_bound(-math.inf if run.best is None else run.objective)
    return True
