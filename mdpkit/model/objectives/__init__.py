"""What makes one set better than another: the interface `Objective`, and a module for each."""

from mdpkit.model.objectives.base import Objective
from mdpkit.model.objectives.max_min import MaxMin
from mdpkit.model.objectives.max_sum import MaxSum

OBJECTIVES: dict[str, Objective] = {objective.name: objective for objective in (MaxSum(), MaxMin())}

__all__ = ["OBJECTIVES", "MaxMin", "MaxSum", "Objective"]
