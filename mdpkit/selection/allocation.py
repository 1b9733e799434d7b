"""How many rows to remove from each class (Ton, Aloise and Contardo 2022, section 4.3)."""

import math
import warnings
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from mdpkit._support.arguments import number, whole_number
from mdpkit.errors import InputError


def removals(
    y: np.ndarray, classes: np.ndarray, alpha: float, remove: Any, keep_classes: bool
) -> list[int]:
    """A count for each class: those given in `remove`, or else the share `alpha`."""
    sizes = np.bincount(y).tolist()
    caps = [size - bool(keep_classes) for size in sizes]
    if remove is not None:
        return _given(remove, classes.tolist(), caps)

    share, total = exact_share(alpha), total_removed(alpha, len(y), sum(caps))
    rounded = [math.floor(share * size + Fraction(1, 2)) for size in sizes]
    removed = list(map(min, rounded, caps))
    largest_first = sorted(range(len(sizes)), key=lambda c: -sizes[c])
    while sum(removed) != total:
        for c in largest_first:
            step = int(np.sign(total - sum(removed)))
            if 0 <= removed[c] + step <= caps[c]:
                removed[c] += step
    return removed


def total_removed(alpha: float, n: int, most: int) -> int:
    wanted = math.ceil(exact_share(alpha) * n)
    if wanted > most:
        message = f"removing {most:,} rows and not {wanted:,}, so that every class keeps one"
        warnings.warn(message, stacklevel=2)
    return min(wanted, most)


def exact_share(alpha: float) -> Fraction:
    """The fraction that the user meant: 0.07 * 100 is 7, though in floating point it is more."""
    if not 0 <= number("alpha", alpha) < 1:
        raise InputError(f"alpha is the share of rows removed, from 0 to below 1; not {alpha}")
    return Fraction(float(alpha)).limit_denominator(10**7)


def _given(counts: Any, classes: list, caps: list[int]) -> list[int]:
    if not isinstance(counts, Mapping):
        if np.shape(counts) != (len(classes),):
            raise InputError(f"remove must be a mapping, or a count for each of {classes}")
        counts = dict(zip(classes, counts, strict=True))
    if unknown := [label for label in counts if label not in classes]:
        raise InputError(f"remove names the class {unknown[0]!r}; the classes are {classes}")
    removed = [whole_number(f"the count for class {c!r}", counts.get(c, 0)) for c in classes]
    for label, count, cap in zip(classes, removed, caps, strict=True):
        if count > cap:
            raise InputError(f"class {label!r} can lose at most {cap} rows, not {count}")
    return removed
