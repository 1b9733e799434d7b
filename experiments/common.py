"""Where the studies find their data and leave their results."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from mdpkit.benchmark.campaign.machine import environment
from mdpkit.benchmark.reporting.tables import ReportTable

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("MDPKIT_TEST_DATA", ROOT.parent / "shared"))
RESULTS = ROOT / "experiments" / "results"
CAMPAIGNS = ROOT / "campaigns"
os.environ.setdefault("MDPKIT_DATA", str(DATA))

_IN_FULL = ("reference", "objective", "obma's objective", "Le and Koch's best")
_PEAK_MEMORY = """
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def table(rows: pd.DataFrame | list, columns: list[str] | None = None) -> str:
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, columns=columns)
    text = ReportTable("", "", frame, in_full=_IN_FULL).markdown()
    return re.sub(r"\\([][`])", r"\1", text)  # The text is our own, so its links and code stay.


def write_page(path: Path, title: str, script: str, *parts: str) -> None:
    machine, versions = environment().values()
    method = (
        f"Made by `python -m experiments.{script}` on {machine['processor']} ({machine['cores']} shared "
        f"cores, {machine['memory_gb']} GB), with Python {versions['python']} and numba {versions['numba']}."
    )
    method += _commits(path.with_suffix(".csv"))
    text = "\n\n".join(part.strip() for part in (f"# {title}", method, *parts)) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(text)


def _commits(saved_runs: Path) -> str:
    """A sentence on the code that made a page's saved runs, where they record it."""
    runs = pd.read_csv(saved_runs, dtype=str) if saved_runs.exists() else pd.DataFrame()
    if "commit" not in runs:
        return ""
    counts = runs["commit"].fillna("unrecorded").value_counts(sort=False)
    return f" Runs by commit: {', '.join(f'{name} ({n:,})' for name, n in counts.items())}."


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fastest(works: list[Callable[[], object]], rounds: int = 5) -> list[float]:
    """The least time of each, taking turns so that noise falls on all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def in_fresh_process(code: str) -> tuple[list[str], float]:
    """The words that `code` prints, and its peak memory in GB. Linux only."""
    command = [sys.executable, "-c", code + _PEAK_MEMORY]
    *words, peak = subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.split()
    return words, int(peak) * 1024 / 1e9
