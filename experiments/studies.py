"""What the instance-selection studies share: their options, data, and stored measurements."""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split

from experiments.common import CAMPAIGNS, RESULTS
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
class Study:
    """Where a study keeps its runs and writes its page, and how much of it to run."""

    quick: bool
    campaigns: Path
    results: Path
    only: list[str]
    full: bool

    @classmethod
    def from_arguments(cls, name: str, arguments: list[str] | None) -> "Study":
        parser = argparse.ArgumentParser()
        parser.add_argument(
            "--quick",
            type=Path,
            metavar="DIR",
            help="a small trial that needs no data, written to DIR",
        )
        parser.add_argument(
            "--only",
            nargs="+",
            default=[],
            metavar="PART",
            help="measure the cases whose names start so, and write no page",
        )
        parser.add_argument(
            "--full", action="store_true", help="the long protocol, where the page names one"
        )
        options = parser.parse_args(arguments)
        folder = options.quick
        results = folder or RESULTS
        results.mkdir(parents=True, exist_ok=True)
        campaigns = (folder or CAMPAIGNS) / (f"{name}-full" if options.full else name)
        return cls(folder is not None, campaigns, results, options.only, options.full)

    def wants(self, case: str) -> bool:
        return not self.only or case.startswith(tuple(self.only))

    def measured(
        self, part: str, measure: Callable[..., dict], cases: Iterable[tuple]
    ) -> pd.DataFrame:
        """A row for each case, from `measure(*case)`. Each is stored, so a study runs in pieces."""
        self.campaigns.mkdir(parents=True, exist_ok=True)
        rows = []
        for case in cases:
            name = "-".join(map(str, (part, *case)))
            path = self.campaigns / f"{name}.json"
            if not path.exists() and self.wants(name):
                path.write_text(json.dumps(measure(*case)), encoding="utf-8")
                print(name, path.read_text(encoding="utf-8"), flush=True)
            if path.exists():
                rows.append(json.loads(path.read_text(encoding="utf-8")))
        return pd.DataFrame(rows)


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
