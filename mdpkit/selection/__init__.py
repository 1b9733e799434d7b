"""Instance selection: a smaller training set, through scikit-learn's and imbalanced-learn's interface."""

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
