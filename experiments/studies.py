"""What the three instance-selection studies share: their options, and the ten-minute rule."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from experiments.common import CAMPAIGNS, RESULTS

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


@dataclass(frozen=True)
class Study:
    quick: bool
    campaigns: Path
    results: Path

    @classmethod
    def from_arguments(cls, name: str, arguments: list[str] | None) -> "Study":
        parser = argparse.ArgumentParser()
        parser.add_argument(
            "--quick",
            type=Path,
            metavar="DIR",
            help="a small trial that needs no data, written to DIR",
        )
        folder = parser.parse_args(arguments).quick
        results = folder or RESULTS
        results.mkdir(parents=True, exist_ok=True)
        return cls(folder is not None, (folder or CAMPAIGNS) / name, results)


@dataclass(frozen=True)
class FirstFolds:
    """Only the first folds of a cross-validation, where all of them would take too long."""

    folds: StratifiedKFold
    count: int

    def split(self, X: np.ndarray, y: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return islice(self.folds.split(X, y), self.count)


def cell_means(runs: pd.DataFrame, measure: str, keys: list[str]) -> pd.Series:
    """A cell with an unfinished fold is left empty, and never estimated from the others."""
    values = runs[measure].astype(float).where(runs["status"] == "ok")
    return values.groupby([runs[key] for key in keys], sort=False).mean(skipna=False)


def beside(ours: float, printed: object, digits: int = 3) -> str:
    """Our figure, with the printed one in brackets."""
    mine = NOT_RUN if pd.isna(ours) else f"{ours:.{digits}f}"
    return mine if printed is None else f"{mine} ({printed})"
