"""Warnings about a file, which point at the user's own line of code."""

import inspect
import warnings

from mdpkit.errors import DataWarning


def warn(message: str) -> None:
    """Say that the file was read, but perhaps not as it was meant."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("mdpkit."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, DataWarning, stacklevel=level)
