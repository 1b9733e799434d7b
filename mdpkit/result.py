"""The path under which selectors pickled by version 0.1 look for their results' classes."""

from mdpkit.model.result import Progress, Result, TracePoint

__all__ = ["Progress", "Result", "TracePoint"]
