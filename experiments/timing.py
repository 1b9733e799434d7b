"""Measuring seconds and memory."""

import subprocess
import sys
import time
from collections.abc import Callable

_PEAK_MEMORY = """
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fastest(works: list[Callable[[], object]], rounds: int = 5) -> list[float]:
    """The least time of each, taking turns so that noise falls on all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def in_fresh_process(code: str) -> tuple[list[str], float]:
    """The words that `code` prints, and its peak memory in GB. Linux only."""
    command = [sys.executable, "-c", code + _PEAK_MEMORY]
    *words, peak = subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True
    ).stdout.split()
    return words, int(peak) * 1024 / 1e9
