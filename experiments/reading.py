"""Reading a distance matrix from text: time and memory as it grows, beside numpy's own parser."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from experiments.common import RESULTS, in_fresh_process, table, write_page

MEASURE = """
import time, numpy, mdpkit
mdpkit.read
start = time.process_time()
{call}
print(time.process_time() - start)
"""


def write_matrix(path: Path, n: int, style: str) -> None:
    """Items i and j are sqrt|i - j| apart, so only n numbers need formatting."""
    cells = [style % distance for distance in np.sqrt(np.arange(n))]
    with path.open("w") as stream:
        for i in range(n):
            stream.write(",".join(cells[i:0:-1] + cells[: n - i]) + "\n")


def measured(call: str) -> tuple[float, float]:
    """CPU seconds, and the peak memory of the whole process in GB."""
    (seconds,), peak = in_fresh_process(MEASURE.format(call=call))
    return float(seconds), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_500, 5_000, 10_000])
    parser.add_argument("--style", default="%.6f", help="of each number; savetxt's is %%.18e")
    arguments = parser.parse_args()

    rows = []
    costs = []
    for n in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "matrix.csv")
            write_matrix(path, n, arguments.style)
            size = path.stat().st_size / 1e9
            seconds, peak = measured(f"assert mdpkit.read({str(path)!r}, 2).n == {n}")
            plain_seconds, plain_peak = measured(f"numpy.loadtxt({str(path)!r}, delimiter=',')")
        costs.append((n * n, seconds, peak))
        figures = (size, seconds, 1e9 * seconds / n**2, peak, plain_seconds, plain_peak)
        rows.append([f"{n:,}", *(f"{figure:.3g}" for figure in figures)])

    cells, seconds, peak = np.array(costs[-1]) / costs[0]
    bytes_per_cell = 1e9 * (costs[-1][2] - costs[0][2]) / (costs[-1][0] - costs[0][0])
    headings = ["items", "file, GB", "CPU s", "ns a cell", "peak GB", "loadtxt, s", "loadtxt, GB"]
    write_page(
        RESULTS / "reading.md",
        "Reading a matrix from text",
        "reading",
        f"`mdpkit.read` on a CSV file with numbers in the style `{arguments.style}`, once, "
        "in a fresh process. It finds the layout and checks every cell and the symmetry; "
        "`numpy.loadtxt` only parses.",
        table(rows, headings),
        f"{cells:.0f} times the cells took {seconds:.1f} times the time and {peak:.1f} times the "
        f"memory. Each further cell took {bytes_per_cell:.1f} bytes, of which its number needs 8.",
    )


if __name__ == "__main__":
    main()
