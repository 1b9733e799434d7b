"""Size checks that run before an allocation, and block sizes that keep temporaries small."""

from collections.abc import Iterator
from pathlib import Path

from mdpkit.errors import InputError

MAX_DENSE_ITEMS = 30_000
# For each model: the most items, and the bytes that Pyomo needs for each pair.
MODEL_LIMITS = {
    "pairwise": (500, 5000),
    "star": (500, 6000),
    "glover": (2000, 600),
    "quadratic": (2000, 900),
    "cuts": (2000, 50),
}
_NEGLIGIBLE_BYTES = 1 << 26
_BLOCK_ENTRIES = 1 << 18


def check_dense(n: int, bytes_per_entry: int = 8, remedy: str = "") -> None:
    """Refuse an n-by-n matrix that is past the limit, or past the memory available."""
    if n > MAX_DENSE_ITEMS:
        raise InputError(
            f"a distance matrix is limited to {MAX_DENSE_ITEMS:,} items, and this has {n:,}; "
            + (remedy or "points under a named metric need no matrix")
        )
    check_memory(n * n * bytes_per_entry, f"a matrix of {n:,} items", remedy)


def check_model(model: str, n: int) -> None:
    most, bytes_per_pair = MODEL_LIMITS[model]
    remedy = "use the solver auto, or bnb for a proof"
    if n > most:
        raise InputError(f"the {model} model takes at most {most:,} items, not {n:,}; {remedy}")
    check_memory(n * n // 2 * bytes_per_pair, f"the {model} model of {n:,} items", remedy)


def check_memory(needed: int, what: str, remedy: str = "") -> None:
    if not fits_in_memory(needed):
        raise InputError(
            f"{what} needs {needed / 1e9:.1f} GB, and {_available() / 1e9:.1f} GB is available"
            + (f"; {remedy}" if remedy else "")
        )


def fits_in_memory(needed: int) -> bool:
    return needed < _NEGLIGIBLE_BYTES or needed <= _available()


def _available() -> int:
    """The least that the machine, `ulimit -v` and a container's cap leave."""
    import psutil

    process = psutil.Process()
    room = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - process.memory_info().vms)
    container = Path("/sys/fs/cgroup/memory.max")
    if container.exists() and (text := container.read_text().strip()).isdigit():
        room.append(int(text) - process.memory_info().rss)
    return max(0, min(room))


def blocks(rows: int, width: int, entries: int = _BLOCK_ENTRIES) -> Iterator[slice]:
    """Slices of `rows` rows that each hold about `entries` entries."""
    step = max(1, entries // max(1, width))
    return (slice(start, min(rows, start + step)) for start in range(0, rows, step))
