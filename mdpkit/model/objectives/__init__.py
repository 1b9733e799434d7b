"""What makes one set better than another: the interface `Objective`, and a module for each."""

from mdpkit.model.objectives.base import Objective
from mdpkit.model.objectives.max_sum import MaxSum

__all__ = ["MaxSum", "Objective"]
