"""What a campaign costs beyond its runs."""

import tempfile
from pathlib import Path

from experiments.common import RESULTS, seconds, table, write_page
from mdpkit.benchmark import compare, load_runs, report
from mdpkit.mdplib import generate


def main() -> None:
    instances = [generate("som", 30, 6, seed=seed) for seed in range(250)]
    solvers = ["greedy", "drop=greedy:form=drop", "swaps=greedy:swaps=true", "tabu"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wall = seconds(lambda: compare(instances, solvers, folder, seeds=10, max_iterations=50))
        runs = load_runs(folder)
        rows = [
            ("Overhead a run, ms", 1000 * (wall - runs["seconds"].sum()) / len(runs)),
            ("The report, s", seconds(lambda: report(folder))),
        ]
    write_page(
        RESULTS / "campaigns.md",
        "Campaigns",
        "campaigns",
        f"{len(runs):,} short runs (250 instances, 4 solvers, 10 seeds), one at a time. Overhead is the wall time "
        "less the solvers' own, start-up included.",
        table(rows, ["", "measured"]),
    )


if __name__ == "__main__":
    main()
