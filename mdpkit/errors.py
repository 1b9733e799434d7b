"""What mdpkit raises, and the checks on arguments that every layer shares."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the place, the cause and, where there is one, the remedy."""


class SolverError(RuntimeError):
    """A solver broke its contract: it gave no set, an infeasible set, or an impossible bound."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, such as a file's name, in front of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def whole_number(name: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and low <= value <= high):
        span = f" of at least {low:g}" if high == math.inf else f" from {low:g} to {high:g}"
        span = "" if low == -math.inf else span
        raise InputError(f"{name} must be a finite number{span}, not {value!r}")
    return float(value)


def one_of(kind: str, name: Any, choices: Iterable[str]) -> str:
    """The choice that `name` spells, in any letter case."""
    by_spelling = {choice.casefold(): choice for choice in choices}
    if not isinstance(name, str) or name.strip().casefold() not in by_spelling:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(by_spelling.values())}")
    return by_spelling[name.strip().casefold()]
