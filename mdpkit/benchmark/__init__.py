"""Campaigns that compare solvers or selectors: run, resume, load and report."""

from typing import TYPE_CHECKING

from mdpkit._support import lazy

if TYPE_CHECKING:
    from mdpkit.benchmark.comparison import compare
    from mdpkit.benchmark.datasets import Dataset, load_dataset
    from mdpkit.benchmark.evaluation import evaluate
    from mdpkit.benchmark.program import Command
    from mdpkit.benchmark.reporting import report
    from mdpkit.benchmark.statistics import friedman, nemenyi, wilcoxon
    from mdpkit.benchmark.store import load_runs

__all__ = [
    "Command",
    "Dataset",
    "compare",
    "evaluate",
    "friedman",
    "load_dataset",
    "load_runs",
    "nemenyi",
    "report",
    "wilcoxon",
]

# Imported on first use, so that a worker process starts with only what its runs need.
_HOMES = {
    "Command": "program",
    "Dataset": "datasets",
    "compare": "comparison",
    "evaluate": "evaluation",
    "friedman": "statistics",
    "load_dataset": "datasets",
    "load_runs": "store",
    "nemenyi": "statistics",
    "report": "reporting",
    "wilcoxon": "statistics",
}
__getattr__ = lazy.exports(__name__, _HOMES)
