"""The machine and the versions, as a campaign records them."""

import platform
from contextlib import suppress
from importlib import metadata
from typing import Any

import joblib
import psutil

_PACKAGES = ("mdpkit", "numpy", "scipy", "numba", "pyomo", "highspy", "scikit-learn", "faiss-cpu")


def environment() -> dict[str, Any]:
    """The `machine` that this runs on, and the `versions` of Python and of the main packages."""
    machine = {
        "system": platform.system(),
        "processor": _processor(),
        "cores": joblib.cpu_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
    }
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {"machine": machine, "versions": versions}


def _processor() -> str:
    with suppress(OSError), open("/proc/cpuinfo", encoding="utf-8") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
