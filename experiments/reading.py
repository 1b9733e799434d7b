"""Reading tables and matrices from files: this version beside an earlier one, taking turns.

git worktree add ../mdpkit-0.2.0 91c0845
python -m experiments.reading ../mdpkit-0.2.0
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.common import RESULTS, ROOT, in_fresh_process, table, write_page

# The first read of a small file loads whatever that version needs.
MEASURE = """
import sys, time, warnings
sys.path.insert(0, {checkout!r})
warnings.simplefilter("ignore")
start = time.perf_counter()
import mdpkit
assert mdpkit.__file__.startswith({checkout!r})
mdpkit.read({small!r}, 2, columns=["x", "y"])
loaded = time.perf_counter()
before = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
assert mdpkit.read({path!r}, 2, **{options!r}).n == {n}
print(loaded - start, time.perf_counter() - loaded, int(before) * 1024 / 1e9)
"""
TABLE_ROWS = (100_000, 1_000_000)
WORKBOOK_ROWS = 20_000


def write_table(path: Path, rows: int, style: str) -> dict[str, str]:
    """Ten columns of normal numbers. Gives the options that it needs."""
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(rows, 10)), columns=list("abcdefghij")
    )
    if style == "all digits":
        frame.to_csv(path, index=False)
    elif style == "four decimals":
        frame.round(4).to_csv(path, index=False)
    else:
        frame.index = pd.Index([f"site {k}" for k in range(rows)], name="name")
        frame.round(4).to_csv(path, sep=";", decimal=",")
        return {"id": "name"}
    return {}


def write_matrix(path: Path, n: int) -> None:
    """Items i and j are sqrt|i - j| apart, so only n numbers need formatting."""
    cells = [f"{distance:.6f}" for distance in np.sqrt(np.arange(n))]
    with path.open("w") as stream:
        for i in range(n):
            stream.write(",".join(cells[i:0:-1] + cells[: n - i]) + "\n")


def measured(checkouts: list[Path], rounds: int, **case: object) -> np.ndarray:
    """For each checkout, the medians of: seconds to load, seconds to read, and GB added."""
    small = str(ROOT / "instances" / "sites.csv")

    def once(checkout: Path) -> list[float]:
        code = MEASURE.format(checkout=str(checkout), small=small, **case)
        (loading, reading, before), peak = in_fresh_process(code)
        return [float(loading), float(reading), peak - float(before)]

    return np.median([list(map(once, checkouts)) for _ in range(rounds)], axis=0)


def compared(figures: np.ndarray) -> list[float]:
    (_, new, new_memory), (_, old, old_memory) = figures
    return [new, old, old / new, new_memory, old_memory]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="a checkout of version 0.2.0")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5_000])
    arguments = parser.parse_args()
    checkouts = [ROOT, arguments.earlier.resolve()]

    tables, growth, matrices, loading = [], [], [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for style in ("all digits", "four decimals", "names, semicolons, decimal commas"):
            costs = []
            for rows, rounds in zip(TABLE_ROWS, (arguments.rounds, 3), strict=True):
                options = write_table(path, rows, style)
                figures = measured(checkouts, rounds, path=str(path), options=options, n=rows)
                tables.append([style, f"{rows:,}", *compared(figures)])
                costs.append(figures[0, 1:])
                loading.append(figures[:, 0])
            growth.append([style, *(costs[1] / costs[0])])
        for n in arguments.sizes:
            write_matrix(path, n)
            figures = measured(checkouts, 1, path=str(path), options={}, n=n)
            matrices.append([f"{n:,}", path.stat().st_size / 1e9, *compared(figures)])
        path = path.with_suffix(".xlsx")
        numbers = np.random.default_rng(0).normal(size=(WORKBOOK_ROWS, 10)).round(4)
        pd.DataFrame(numbers, columns=list("abcdefghij")).to_excel(path, index=False)
        workbook = measured(checkouts, 3, path=str(path), options={}, n=WORKBOOK_ROWS)

    new_loading, old_loading = np.median(loading, axis=0)
    headings = ["s", "0.2.0, s", "times as fast", "GB added", "0.2.0, GB"]
    write_page(
        RESULTS / "reading.md",
        "Reading files",
        "reading",
        "`mdpkit.read` on a CSV file, beside version 0.2.0 (commit 91c0845). The two take turns, each "
        f"in a fresh process that has read a small file first. This version uses pandas {pd.__version__}; "
        "before 3.1, pandas is slower at reading every digit.",
        f"## Tables of ten columns\n\nThe median of {arguments.rounds} runs, and of 3 for a million rows.",
        table(tables, ["numbers", "rows", *headings]),
        "Ten times the rows cost this version:",
        table(growth, ["numbers", "times the time", "times the memory"]),
        "## A small file\n\nLoading the packages and reading 80 rows takes "
        f"{new_loading:.2f} s, against {old_loading:.2f} s for 0.2.0, which did not load pandas for it. "
        "A command pays this once, on top of the times above. Instance files do not load pandas.",
        "## Matrices\n\nOne run each, with six decimals.",
        table(matrices, ["items", "file, GB", *headings]),
        "## A workbook\n\nTen columns, and the median of 3 runs. This version loads the whole "
        "workbook, to see its merged cells.",
        table([[f"{WORKBOOK_ROWS:,}", *compared(workbook)]], ["rows", *headings]),
    )


if __name__ == "__main__":
    main()
