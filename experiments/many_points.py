"""Memory and value of max-min on large data of four kinds.

python -m experiments.many_points [KIND...]

Each kind is saved as it ends, and the page is made from all that are saved.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from experiments.common import RESULTS, in_fresh_process, table, write_page
from experiments.embeddings import clustered_embeddings
from experiments.large_data import tf_idf

RUNS = RESULTS / "many_points.csv"
SOLVE = """
import time, numpy as np, scipy.sparse, mdpkit
rows = {load}
began = time.perf_counter()
problem = mdpkit.Problem.from_points(rows, {m}, {options}, objective="max-min")
built = time.perf_counter() - began
greedy = mdpkit.solve(problem, "greedy", 600)
auto = mdpkit.solve(problem, time_limit={limit})
print(built, greedy.seconds, greedy.objective, auto.seconds, auto.objective, auto.bound)
print(next(line for line in open("/proc/self/status") if line.startswith("RssFile")).split()[1])
"""


def fingerprints(count: int, scaffolds: int = 20_000) -> np.ndarray:
    """Packed rows of 2,048 bits with about 45 set, as in circular fingerprints of small molecules.

    A row keeps most bits of its scaffold, and adds its own. A few bits are far more common.
    """
    rng = np.random.default_rng(0)
    frequencies = 1 / np.arange(5, 2053)
    common_bits = rng.choice(2048, 1 << 16, p=frequencies / frequencies.sum())
    scaffold_bits = rng.choice(common_bits, (scaffolds, 55))
    packed = np.empty((count, 256), np.uint8)
    for part in np.array_split(packed, 1 + count // 5_000):
        bits = scaffold_bits[rng.integers(scaffolds, size=len(part))]
        bits = np.where(rng.random(bits.shape) < 0.6, bits, rng.choice(common_bits, bits.shape))
        flags = np.zeros((len(part), 2048), bool)
        np.put_along_axis(flags, bits, True, axis=1)
        part[:] = np.packbits(flags, axis=1)
    return packed


class Kind(NamedTuple):
    title: str
    generate: Callable[[], np.ndarray]
    m: int
    options: str
    limit: float
    is_mapped: bool = False


KINDS = {
    "points": Kind(
        "1,000,000 points in 10 dimensions",
        lambda: np.random.default_rng(0).random((1_000_000, 10)),
        1000,
        "'euclidean'",
        10,
    ),
    "embeddings": Kind(
        "1,000,000 x 384 float32, mapped, by cosine",
        lambda: clustered_embeddings(1_000_000)[0],
        500,
        "'cosine'",
        30,
        is_mapped=True,
    ),
    "fingerprints": Kind(
        "1,000,000 x 2,048 bits, by Tanimoto",
        lambda: fingerprints(1_000_000),
        1000,
        "'tanimoto', packed_bits=True",
        10,
    ),
    "tf-idf": Kind("100,000 TF-IDF rows, by cosine", lambda: tf_idf(100_000), 100, "'cosine'", 5),
}


def measured(kind: Kind, folder: Path) -> list:
    rows = kind.generate()
    if sparse.issparse(rows):
        sparse.save_npz(path := folder / "rows.npz", rows, compressed=False)
        load = f"scipy.sparse.load_npz({str(path)!r})"
    else:
        np.save(path := folder / "rows.npy", rows)
        load = f"np.load({str(path)!r}, {'r' if kind.is_mapped else None!r})"
    # A small run compiles, so that the compiler's memory is not in the measured one.
    in_fresh_process(SOLVE.format(load=f"{load}[:6000]", m=40, options=kind.options, limit=1))
    words, peak = in_fresh_process(SOLVE.format(load=load, **kind._asdict()))
    *figures, from_files = map(float, words)
    file_pages = min(1024 * from_files, path.stat().st_size) / 1e9 if kind.is_mapped else 0
    return [kind.m, *figures, peak - file_pages]


def main() -> None:
    columns = ["m", "building s", "greedy s", "greedy", "auto s", "auto", "bound", "GB"]
    runs = pd.read_csv(RUNS, index_col="data") if RUNS.exists() else pd.DataFrame(columns=columns)
    for name in sys.argv[1:] or KINDS:
        with tempfile.TemporaryDirectory() as folder:
            runs.loc[KINDS[name].title] = measured(KINDS[name], Path(folder))
        runs.to_csv(RUNS, index_label="data", float_format="%.5g")
    write_page(
        RESULTS / "many_points.md",
        "Max-min on large data",
        "many_points",
        "Generated data, on one core. Each row is one fresh process that loads a file, and runs "
        "`greedy` (farthest-first) and then `auto`. Memory is that process's peak, with Python and the "
        "data, but less the pages of a mapped file.",
        table(runs.astype({"m": int}).reset_index(names="data")),
    )


if __name__ == "__main__":
    main()
