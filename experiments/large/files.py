"""Measuring a fresh process that loads its rows from a file."""

import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

from experiments.timing import in_fresh_process

_FILE_MEMORY = """
print(next(line for line in open("/proc/self/status") if line.startswith("RssFile")).split()[1])
"""


def on_loaded_rows(
    rows: np.ndarray | sparse.csr_matrix, warm_up: str, code: str, is_mapped: bool
) -> tuple[list[float], float]:
    """The numbers that `code` prints, and its peak GB less the pages of a mapped file.

    `warm_up` runs in an earlier process, so that the compiler's memory does not count.
    """
    with tempfile.TemporaryDirectory() as folder:
        if sparse.issparse(rows):
            sparse.save_npz(path := Path(folder, "rows.npz"), rows, compressed=False)
            load = f"scipy.sparse.load_npz({str(path)!r})"
        else:
            np.save(path := Path(folder, "rows.npy"), rows)
            load = f"np.load({str(path)!r}, {'r' if is_mapped else None!r})"
        opening = f"import time, numpy as np, scipy.sparse, mdpkit\nrows = {load}\n"
        in_fresh_process(opening + warm_up)
        words, peak = in_fresh_process(opening + code + _FILE_MEMORY)
        *figures, from_files = map(float, words)
        file_pages = min(1024 * from_files, path.stat().st_size) / 1e9 if is_mapped else 0
    return figures, peak - file_pages
