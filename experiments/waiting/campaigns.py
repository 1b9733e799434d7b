"""What a campaign costs beyond its runs."""

import tempfile
from collections.abc import Iterator

from experiments.common import table
from experiments.saved_runs import saved
from experiments.timing import seconds
from mdpkit.benchmark import compare, load_runs, report
from mdpkit.mdplib import generate


def overhead() -> Iterator[dict]:
    instances = [generate("som", 30, 6, seed=seed) for seed in range(250)]
    solvers = ["greedy", "drop=greedy:form=drop", "swaps=greedy:swaps=true", "tabu"]
    with tempfile.TemporaryDirectory() as folder:
        wall = seconds(lambda: compare(instances, solvers, folder, seeds=10, max_iterations=50))
        runs = load_runs(folder)
        yield {
            "runs": len(runs),
            "overhead of a run, ms": 1000 * (wall - runs["seconds"].sum()) / len(runs),
            "the report, s": seconds(lambda: report(folder)),
        }


def section() -> list[str]:
    return [
        "## Campaigns",
        "Short runs of 4 solvers with 10 seeds on 250 instances, one at a time. The overhead is the "
        "wall time, start-up included, less the solvers' own.",
        table(saved("campaigns", overhead())),
    ]
