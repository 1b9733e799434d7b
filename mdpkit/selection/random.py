"""The baseline that every method should beat."""

from typing import Any

import numpy as np

from mdpkit.errors import InputError
from mdpkit.selection.allocation import exact_share, removals, total_removed
from mdpkit.selection.base import Selector, class_rows, generator


class RandomRemoval(Selector):
    """Remove rows at random.

    Parameters
    ----------
    alpha, remove, keep_classes : as in `MaxDivSelec`.
    by_class : remove the share `alpha` of each class. If false, draw from all rows alike:
        alpha=0.9 and alpha=0.8 then give the RS10 and RS20 of Chen et al. (2022).
    random_state : a seed or a numpy generator.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> len(RandomRemoval(0.9, by_class=False).fit_resample(*load_iris(return_X_y=True))[0])
    15
    """

    def __init__(
        self,
        alpha: float = 0.25,
        *,
        remove: Any = None,
        by_class: bool = True,
        keep_classes: bool = True,
        random_state: Any = None,
    ) -> None:
        self.alpha, self.remove, self.by_class = alpha, remove, by_class
        self.keep_classes, self.random_state = keep_classes, random_state

    def _check_parameters(self) -> None:
        exact_share(self.alpha)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        rng = generator(self.random_state)
        if self.by_class:
            counts = removals(y, self.classes_, self.alpha, self.remove, self.keep_classes)
            classes = zip(class_rows(y), counts, strict=True)
            return np.concatenate([rng.permutation(rows)[count:] for rows, count in classes])
        if self.remove is not None:
            raise InputError("remove is for each class, and so needs by_class=True")
        order = rng.permutation(len(y))
        spared = np.unique(y[order], return_index=True)[1][: None if self.keep_classes else 0]
        removed = total_removed(self.alpha, len(y), len(y) - len(spared))
        others = np.delete(order, spared)
        return np.concatenate([order[spared], others[: len(others) - removed]])
