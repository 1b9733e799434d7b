"""Instance selection: fewer rows, through scikit-learn's and imbalanced-learn's interface.

Each selector has a module of its own, whose path stored pickles name. `base` holds what they share,
`validation` accepts the user's data, and `kernels` has the compiled loops. The package may import
`model`, `distances` and the solvers' Python entry points, but none of the solvers' kernels.
"""

from mdpkit.selection.bdis import BDIS
from mdpkit.selection.drop3 import DROP3
from mdpkit.selection.egdis import EGDIS
from mdpkit.selection.mahalanobis import MahalanobisRemoval
from mdpkit.selection.maxdiv import MaxDivSelec
from mdpkit.selection.prototypes import PrototypeSearch
from mdpkit.selection.random import RandomRemoval
from mdpkit.selection.ris import RIS

__all__ = [
    "BDIS",
    "DROP3",
    "EGDIS",
    "RIS",
    "MahalanobisRemoval",
    "MaxDivSelec",
    "PrototypeSearch",
    "RandomRemoval",
]
