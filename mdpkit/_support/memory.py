"""Size checks that run before an allocation."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mdpkit.errors import InputError

MAX_DENSE_ITEMS = 30_000
_NEGLIGIBLE_BYTES = 1 << 26
_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


class _CgroupFiles(NamedTuple):
    """Where a version of Linux's control groups keeps its memory figures."""

    folder: str
    limit: str
    usage: str
    file_cache: tuple[str, ...]  # Entries of memory.stat: in use, but given up on demand.


_V2 = _CgroupFiles("", "memory.max", "memory.current", ("active_file", "inactive_file"))
_V1 = _CgroupFiles(
    "memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)


def check_dense(n: int, bytes_per_entry: int = 8, remedy: str = "") -> None:
    """Refuse an n-by-n matrix that is past the limit, or past the memory available."""
    if n > MAX_DENSE_ITEMS:
        raise InputError(
            f"a distance matrix is limited to {MAX_DENSE_ITEMS:,} items, and this has {n:,}; "
            + (remedy or "points under a named metric need no matrix")
        )
    check_memory(n * n * bytes_per_entry, f"a matrix of {n:,} items", remedy)


def check_memory(needed: int, what: str, remedy: str = "") -> None:
    """Refuse `what` if it needs more bytes than are available."""
    if not fits_in_memory(needed):
        raise InputError(
            f"{what} needs {needed / 1e9:.1f} GB, and {_available() / 1e9:.1f} GB is available"
            + (f"; {remedy}" if remedy else "")
        )


def fits_in_memory(needed: int) -> bool:
    """Whether so many more bytes are available."""
    return needed < _NEGLIGIBLE_BYTES or needed <= _available()


def _available() -> int:
    """The least that the machine, `ulimit -v` and the caps of containers and batch jobs leave."""
    import psutil

    process = psutil.Process()
    room = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - process.memory_info().vms)
    with suppress(OSError):  # Only Linux has control groups.
        room.extend(_room_in_cgroups())
    return max(0, min(room))


def _room_in_cgroups() -> Iterator[int]:
    """For each capped group around this process. Its usage counts the sibling workers too."""
    for line in _OWN_CGROUPS.read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        files = _V1 if controllers else _V2
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # No such folder in a container, or no cap.
                yield _room_in(_CGROUP_ROOT / files.folder / group, files)


def _room_in(folder: Path, files: _CgroupFiles) -> int:
    limit = int((folder / files.limit).read_text())
    usage = int((folder / files.usage).read_text())
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    return limit - usage + sum(int(statistics.get(entry, 0)) for entry in files.file_cache)
