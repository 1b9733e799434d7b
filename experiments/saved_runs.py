"""A CSV file of runs that grows as they end, so that a study can be made in parts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class SavedRuns:
    """The rows of the file at `path`, each told apart by the columns `keys`."""

    path: Path
    keys: list[str]

    def frame(self) -> pd.DataFrame:
        return pd.read_csv(self.path) if self.path.exists() else pd.DataFrame(columns=self.keys)

    def has(self, **values: Any) -> bool:
        return bool((self.frame()[list(values)] == pd.Series(values)).all(axis=1).any())

    def add(self, *rows: dict[str, Any]) -> None:
        """Each row takes the place of an earlier one with the same keys."""
        runs = pd.DataFrame([*self.frame().to_dict("records"), *rows])
        runs = runs.drop_duplicates(self.keys, keep="last").round({"seconds": 4, "s": 4})
        self.path.parent.mkdir(parents=True, exist_ok=True)
        runs.to_csv(self.path, index=False, float_format="%.12g")
