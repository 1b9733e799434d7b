"""Problems in which the pairs of two included items count, as stored formats 1 and 2 mean them."""

from dataclasses import replace

from mdpkit.model.features import Feature
from mdpkit.model.pairs import ALL_PAIRS
from mdpkit.model.problem import Problem


def exempts_pairs(problem: Problem) -> bool:
    """Whether any set would fare otherwise if the pairs of two included items counted."""
    if not problem.pairs.has_exempt_pair:
        return False
    if Feature.MAX_MIN in problem.features and len(problem.include) != problem.m:
        return True
    rules = replace(problem.rules, pairs=ALL_PAIRS)
    return rules.conflicting_pair(problem.oracle, problem.include) is not None


def counting_all_pairs(problem: Problem) -> Problem:
    """`problem` without any exempt pair."""
    objective = problem.objective_function.counting(ALL_PAIRS)
    return replace(problem, objective_function=objective, pairs=ALL_PAIRS)
