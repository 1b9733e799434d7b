"""The wall time of a small `mdpkit solve`, beside that of another version.

python -m experiments.startup --baseline CHECKOUT
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from experiments.common import RESULTS, ROOT, seconds, table, write_page

COMMANDS = [
    "solve instances/gkd-like_n50_m10.txt",
    "solve instances/sites.csv -m 8 --id name --columns x,y",
]
FIRST_USES = [
    COMMANDS[0],
    "solve MDG-a_21 --target best-known",
    "solve instances/stations.csv -m 12 --columns lat,lon --metric haversine --objective max-min "
    "--min-per region=2 --max-total cost=400",
]
LIBRARIES = "import numba, pydantic.types, typer"  # typer loads pydantic to parse any option.


def python(checkout: Path, *arguments: str, **variables: str) -> Callable[[], object]:
    """A whole process, which imports mdpkit from `checkout`."""
    return partial(
        subprocess.run,
        [sys.executable, *arguments],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout)} | variables,
        check=True,
        capture_output=True,
    )


def timings(processes: list[Callable[[], object]], rounds: int) -> np.ndarray:
    """A row for each round, in which they take turns. An untimed round fills the caches."""
    return np.array([list(map(seconds, processes)) for _ in range(1 + rounds)][1:])


def first_use(command: str) -> float:
    with tempfile.TemporaryDirectory() as empty:
        return seconds(python(ROOT, "-m", "mdpkit", *command.split(), NUMBA_CACHE_DIR=empty))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, required=True, help="a checkout of 0.1.0")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    rows = []
    for command in COMMANDS:
        checkouts = (ROOT, arguments.baseline.resolve())
        processes = [python(checkout, "-m", "mdpkit", *command.split()) for checkout in checkouts]
        times = timings(processes, arguments.rounds)
        ratios = times[:, 0] / times[:, 1]
        figures = (*np.median(times, axis=0), np.median(ratios))
        span = f"{ratios.min():.2f} to {ratios.max():.2f}"
        rows.append([f"mdpkit {command}", *(f"{figure:.2f}" for figure in figures), span])
    floor = np.median(timings([python(ROOT, "-c", LIBRARIES)], arguments.rounds))

    write_page(
        RESULTS / "startup.md",
        "Start-up",
        "startup",
        "The wall time of whole processes, with their compiled code cached. The two versions take "
        f"turns, and each figure is the median of {arguments.rounds} rounds.",
        table(rows, ["command", "now, s", "0.1.0, s", "ratio", "range of ratios"]),
        f'For scale, `python -c "{LIBRARIES}"` takes {floor:.2f} s.',
        "## First use",
        "With nothing compiled yet.",
        table([[f"mdpkit {line}", first_use(line)] for line in FIRST_USES], ["command", "s"]),
    )


if __name__ == "__main__":
    main()
