"""Reading tables and matrices from files, beside pandas alone."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.common import ROOT, table
from experiments.saved_runs import saved
from experiments.timing import in_fresh_process

MEASURE = """
import time, mdpkit, pandas as pd
mdpkit.read({small!r}, 2, columns=["x", "y"])  # For its imports.
path, start = {path!r}, time.perf_counter()
before = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
{call}
print(time.perf_counter() - start, int(before) * 1024 / 1e9)
"""
ROUNDS = 3


def write_matrix(path: Path, n: int) -> None:
    """Items i and j are sqrt|i - j| apart, so only n numbers need formatting."""
    cells = [f"{distance:.6f}" for distance in np.sqrt(np.arange(n))]
    with path.open("w") as stream:
        for i in range(n):
            stream.write(",".join(cells[i:0:-1] + cells[: n - i]) + "\n")


def written_files(folder: Path) -> Iterator[tuple[str, int, Path, str]]:
    """Each file's kind, rows and path, and the call with which pandas reads it."""
    path = folder / "data.csv"
    for rows in (100_000, 1_000_000):
        numbers = np.random.default_rng(0).normal(size=(rows, 10))
        frame = pd.DataFrame(numbers, columns=list("abcdefghij"))
        frame.to_csv(path, index=False)
        yield "CSV, all digits", rows, path, "pd.read_csv(path, float_precision='round_trip')"
        frame.round(4).to_csv(path, index=False)
        yield "CSV, four decimals", rows, path, "pd.read_csv(path)"
        frame.index = pd.Index([f"site {k}" for k in range(rows)], name="name")
        frame.round(4).to_csv(path, sep=";", decimal=",")
        yield "CSV, names and decimal commas", rows, path, "pd.read_csv(path, sep=';', decimal=',')"
    write_matrix(path, 5000)
    yield "CSV, a square matrix", 5000, path, "pd.read_csv(path, header=None)"
    frame[:20_000].round(4).to_excel(path := folder / "data.xlsx", index=False)
    yield "workbook", 20_000, path, "pd.read_excel(path)"


def runs() -> Iterator[dict]:
    small = str(ROOT / "instances" / "sites.csv")
    with tempfile.TemporaryDirectory() as folder:
        for kind, rows, path, by_pandas in written_files(Path(folder)):
            calls = {"mdpkit": f"assert mdpkit.read(path, 2).n == {rows}", "pandas": by_pandas}
            for _ in range(ROUNDS):
                row = {"file": kind, "rows": rows}
                for reader, call in calls.items():
                    code = MEASURE.format(small=small, path=str(path), call=call)
                    (elapsed, before), peak = in_fresh_process(code)
                    row |= {f"{reader} s": float(elapsed), f"{reader} GB": peak - float(before)}
                yield row


def section() -> list[str]:
    medians = saved("reading", runs()).groupby(["file", "rows"]).median()
    return [
        "## Reading files",
        f"`mdpkit.read`, beside pandas {pd.__version__} alone, which is told the file's layout and "
        "makes no checks. Before version 3.1, pandas is slower at reading every digit. The tables "
        f"have ten columns of numbers. Each figure is the median of {ROUNDS} runs, each in a fresh "
        "process after the imports. The memory is what the call adds to the process's peak.",
        table(medians.round(2).reset_index()),
    ]
