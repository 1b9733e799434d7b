"""Runs are saved so that a page can be made in parts, and stand only for the code that made them."""

import hashlib
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.common import RESULTS, ROOT
from mdpkit.benchmark.campaign.machine import environment

RUNS = RESULTS / "runs"
CAMPAIGNS = ROOT / "campaigns"


def saved(name: str, rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """The runs in NAME.csv, if this code made them on this kind of machine. Otherwise `rows` are
    drawn and take their place, so give a generator that measures as it goes."""
    path = RUNS / f"{name}.csv"
    first_line = f"# Made by {origin()}.\n"
    if not (path.exists() and path.read_text(encoding="utf-8").startswith(first_line)):
        print(f"measuring {name}", file=sys.stderr)
        runs = pd.DataFrame(rows)
        times = runs.columns.intersection(["seconds", "s"])
        text = runs.round(dict.fromkeys(times, 6)).to_csv(index=False, float_format="%.12g")
        RUNS.mkdir(parents=True, exist_ok=True)
        path.write_text(first_line + text, encoding="utf-8")
    return pd.read_csv(path, skiprows=1)


def campaign_folder(name: str) -> Path:
    """Where `compare` or `evaluate` resumes. Other code or another machine gets another folder."""
    return CAMPAIGNS / _digest(origin().encode()) / name


@cache
def origin() -> str:
    machine, versions = environment().values()
    return (
        f"commit {_commit()} on {machine['processor']} ({machine['cores']} shared cores, "
        f"{machine['memory_gb']} GB), with Python {versions['python']} and numba {versions['numba']}"
    )


def _commit() -> str:
    """The last commit that changed the package, and a digest of any changes since."""

    def git(*words: str) -> bytes:
        return subprocess.check_output(["git", *words, "--", "mdpkit"], cwd=ROOT)

    last = git("log", "-1", "--format=%H").decode()[:7]
    changes = git("diff", "HEAD")
    return f"{last}+{_digest(changes)}" if changes else last


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:6]
