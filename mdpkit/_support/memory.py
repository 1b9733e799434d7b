"""Size checks that run before an allocation."""

from pathlib import Path

from mdpkit.errors import InputError

MAX_DENSE_ITEMS = 30_000
_NEGLIGIBLE_BYTES = 1 << 26


def check_dense(n: int, bytes_per_entry: int = 8, remedy: str = "") -> None:
    """Refuse an n-by-n matrix that is past the limit, or past the memory available."""
    if n > MAX_DENSE_ITEMS:
        raise InputError(
            f"a distance matrix is limited to {MAX_DENSE_ITEMS:,} items, and this has {n:,}; "
            + (remedy or "points under a named metric need no matrix")
        )
    check_memory(n * n * bytes_per_entry, f"a matrix of {n:,} items", remedy)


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
