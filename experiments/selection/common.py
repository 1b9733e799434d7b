"""What the instance-selection studies share: their data sets, folds and wording."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split

from mdpkit.benchmark import Dataset

CELL_SECONDS = 600
NOT_RUN = "not run"
TEN_SETS = [
    "optdigits",
    "ringnorm",
    "satimage",
    "thyroid",
    "banana",
    "letter",
    "magic",
    "penbased",
    "texture",
    "twonorm",
]
TUNING_SETS = TEN_SETS[:5]  # GuidedSelection's defaults were chosen on these and generated data.


@dataclass(frozen=True)
class FirstFolds:
    """Only the first folds of a cross-validation, where all of them would take too long."""

    folds: StratifiedKFold
    count: int

    def split(self, X: np.ndarray, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return islice(self.folds.split(X, y), self.count)


def at_most(data: Dataset, rows: int) -> Dataset:
    """A stratified sample of `rows` rows, or all of a smaller set."""
    if len(data.y) <= rows:
        return data
    X, _, y, _ = train_test_split(data.X, data.y, train_size=rows, stratify=data.y, random_state=0)
    return Dataset(X, y)


def listed(names: Iterable[object]) -> str:
    """Names for a sentence: "a, b and c", or "none"."""
    *others, last = list(map(str, names)) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def cell_means(runs: pd.DataFrame, measure: str, keys: list[str]) -> pd.Series:
    """A cell with an unfinished fold is left empty, and never estimated from the others."""
    values = runs[measure].astype(float).where(runs["status"] == "ok")
    cells = values.groupby([runs[key] for key in keys], sort=False)
    return cells.mean().where(cells.count() == cells.size())


def beside(ours: float, printed: object, digits: int = 3) -> str:
    """Our figure, with the printed one in brackets."""
    mine = NOT_RUN if pd.isna(ours) else f"{ours:.{digits}f}"
    return mine if printed is None else f"{mine} ({printed})"
