"""A CSV file of runs that grows as they end, so that a study can be made in parts."""

from pathlib import Path
from typing import Any

import pandas as pd


class SavedRuns:
    """The rows of the file at `path`, each told apart by the columns `keys`."""

    def __init__(self, path: Path, keys: list[str]) -> None:
        self._path = path
        self._keys = keys
        self._rows = pd.read_csv(path).to_dict("records") if path.exists() else []

    def has(self, *values: Any) -> bool:
        return any(tuple(row[key] for key in self._keys) == values for row in self._rows)

    def add(self, *rows: dict[str, Any]) -> None:
        self._rows += rows
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self.frame().round({"seconds": 4}).to_csv(self._path, index=False)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows)
