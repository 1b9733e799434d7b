"""Checks on single arguments. Each returns the value in its plain form, or raises InputError."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from mdpkit.errors import InputError


def is_integer(value: Any) -> bool:
    """Whether `value` is an integer of Python's or numpy's. True and False are not."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def whole_number(name: str, value: Any, least: int = 0) -> int:
    """`value` as an int of at least `least`."""
    if not is_integer(value) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a finite float from `low` to `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and math.isfinite(value) and low <= value <= high:
        return float(value)
    if low == -math.inf:
        span = ""
    elif high == math.inf:
        span = f" of at least {low:g}"
    else:
        span = f" from {low:g} to {high:g}"
    raise InputError(f"{name} must be a finite number{span}, not {value!r}")


def one_of(kind: str, name: Any, choices: Iterable[str]) -> str:
    """The choice that `name` spells, in any letter case."""
    by_spelling = {choice.casefold(): choice for choice in choices}
    if not isinstance(name, str) or name.strip().casefold() not in by_spelling:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(by_spelling.values())}")
    return by_spelling[name.strip().casefold()]
