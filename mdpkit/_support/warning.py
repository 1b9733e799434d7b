"""Warnings that point at the user's own line of code."""

import inspect
import warnings

from mdpkit.errors import DataWarning


def warn(message: str, category: type[Warning] = DataWarning) -> None:
    """By default, of a right result that may surprise. A guess is refused, and never warned of."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("mdpkit."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
