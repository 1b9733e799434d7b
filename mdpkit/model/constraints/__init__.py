"""What a set must keep: the interface `Constraint`, and a module for each kind.

Solvers do not read the constraints one by one, but `Rules`: linear rows, and pairs in conflict.
"""

from mdpkit.model.constraints.base import Constraint, Usage
from mdpkit.model.constraints.pairs import Distinct, Separation
from mdpkit.model.constraints.quota import Quota
from mdpkit.model.constraints.rules import Rules
from mdpkit.model.constraints.total import Total

__all__ = ["Constraint", "Distinct", "Quota", "Rules", "Separation", "Total", "Usage"]
