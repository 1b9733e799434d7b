"""What each item should pay for its use of the totals, at their Lagrangian prices."""

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import WorkControl
from mdpkit.model.problem import Problem
from mdpkit.solvers.rules.requirements import Requirements

_MOST_STEPS = 20


def charged_gains(
    problem: Problem, selected: np.ndarray, control: WorkControl
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's gain against `selected` less its charge, and the charges.

    Each total is priced in turn, so that the m best items just keep it.
    """
    requirements = Requirements.of(problem)
    gains = problem.scores + problem.oracle.weighted_sums(selected, None, control)
    charges = np.zeros(problem.n)
    for costs, budget in zip(requirements.costs, requirements.budgets, strict=True):
        charges += _price(gains - charges, costs, budget, problem.m) * costs
        control.check()
    return gains - charges, charges


def _price(gains: np.ndarray, costs: np.ndarray, budget: float, m: int) -> float:
    """Close in from a set over the budget and one within it, by the price at which they tie."""
    over, within = highest(gains, m), highest(-costs, m)
    if not costs[within].sum() <= budget < costs[over].sum():
        return 0.0
    for _ in range(_MOST_STEPS):
        lead = gains[over].sum() - gains[within].sum()
        price = lead / (costs[over].sum() - costs[within].sum())
        best = highest(gains - price * costs, m)
        if np.array_equal(best, over) or np.array_equal(best, within):
            break
        over, within = (best, within) if costs[best].sum() > budget else (over, best)
    return float(price)
