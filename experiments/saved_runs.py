"""A CSV file of runs that grows as they end, so that a study can be made in parts."""

import hashlib
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.common import ROOT


@dataclass(frozen=True)
class SavedRuns:
    """The rows of the file at `path`, each told apart by the columns `keys`, with its `commit`."""

    path: Path
    keys: list[str]

    def frame(self) -> pd.DataFrame:
        if not self.path.exists():
            return pd.DataFrame(columns=self.keys)
        return pd.read_csv(
            self.path, dtype=dict.fromkeys(["commit", "earlier commit", "of_commit"], str)
        )

    def has(self, **values: Any) -> bool:
        """Whether today's code has made this run. One of other code is to be made again."""
        wanted = pd.Series(values | {"commit": commit(ROOT)})
        runs = self.frame().reindex(columns=wanted.index)
        return bool((runs == wanted).all(axis=1).any())

    def add(self, *rows: dict[str, Any]) -> None:
        """Each row takes the place of an earlier one with the same keys."""
        new = [row | {"commit": commit(ROOT)} for row in rows]
        runs = pd.DataFrame([*self.frame().to_dict("records"), *new])
        runs = runs.drop_duplicates(self.keys, keep="last").round({"seconds": 4, "s": 4})
        self.path.parent.mkdir(parents=True, exist_ok=True)
        runs.to_csv(self.path, index=False, float_format="%.12g")


@cache
def commit(checkout: Path) -> str:
    """The last commit that changed the package, and a digest of any changes since."""

    def git(*words: str) -> bytes:
        return subprocess.check_output(["git", *words, "--", "mdpkit"], cwd=checkout)

    last = git("log", "-1", "--format=%H").decode()[:8]
    changes = git("diff", "HEAD")
    return f"{last}+{hashlib.sha256(changes).hexdigest()[:6]}" if changes else last
