"""How many rows to remove or keep, in all and in each class."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from mdpkit._support.arguments import is_integer, number, whole_number
from mdpkit._support.warning import warn
from mdpkit.errors import InputError

USUAL_ALPHA = 0.25


class Remover(Protocol):
    """A selector that is told how many rows to remove, in one of three ways."""

    alpha: float
    remove: Any
    size: Any
    keep_classes: bool
    classes_: np.ndarray


def check_amount(selector: Remover) -> None:
    """Refuse a bad `alpha` or `size`, and a `size` beside another way to say it."""
    exact_share(selector.alpha)
    if selector.size is not None:
        check_size(selector.size)
        if selector.remove is not None or selector.alpha != USUAL_ALPHA:
            raise InputError("give one of size, alpha and remove")


def removals(selector: Remover, y: np.ndarray) -> list[int]:
    """How many rows each class loses: as `size` or `remove` says, or else the share `alpha`.

    The shares are rounded as in section 4.3 of Ton, Aloise and Contardo (2022).
    """
    sizes = np.bincount(y).tolist()
    caps = [size - bool(selector.keep_classes) for size in sizes]
    if selector.remove is not None:
        return _given_removals(selector.remove, selector.classes_.tolist(), sizes, caps)
    total = total_removed(selector, len(y), sum(caps))
    share = exact_share(selector.alpha) if selector.size is None else Fraction(total, len(y))
    return _apportion(share, total, sizes, caps)


def kept_counts(sizes: list[int], total: int, keep_classes: bool) -> list[int]:
    """`total` rows, shared among the classes in proportion to their `sizes`."""
    n = sum(sizes)
    caps = [size - bool(keep_classes) for size in sizes]
    removed = _apportion(Fraction(n - total, n), n - total, sizes, caps)
    return [size - count for size, count in zip(sizes, removed, strict=True)]


def kept_counts_beside(
    included: list[int], sizes: list[int], size: Any, keep_classes: bool
) -> list[int]:
    """Each class's share of `size`, but at least its count of `included` rows. Where that is more,
    the classes that keep the most for their size make room."""
    least = np.maximum(included, bool(keep_classes))
    # A share is raised to a row a class, but must leave room for what is included.
    is_enough = (
        size >= least.sum() if is_integer(size) else round(size * sum(sizes)) >= sum(included)
    )
    if any(included) and not is_enough:
        others = " and a row of each other class" if least.sum() > sum(included) else ""
        raise InputError(
            f"size counts the {sum(included):,} included rows too{others}, so it must be at least "
            f"{least.sum():,} rows, not {size}"
        )
    total = rows_for_size(size, sum(sizes), max(1, least.sum()))
    counts = np.maximum(kept_counts(sizes, total, keep_classes), least)
    for _ in range(counts.sum() - total):
        counts[np.where(counts > least, counts / sizes, 0).argmax()] -= 1
    return counts.tolist()


def total_removed(selector: Remover, n: int, most: int) -> int:
    """All but `size` rows. Or ceil(alpha * n), or with a warning `most`, if that is less."""
    if selector.size is not None:
        return n - rows_for_size(selector.size, n, max(1, n - most))
    wanted = math.ceil(exact_share(selector.alpha) * n)
    if wanted > most:
        message = f"removing {most:,} rows and not {wanted:,}, so that every class keeps one"
        warn(message, UserWarning)
    return min(wanted, most)


def exact_share(alpha: float) -> Fraction:
    """`alpha` as the fraction that the user meant."""
    if not 0 <= number("alpha", alpha) < 1:
        raise InputError(f"alpha is the share of rows removed, from 0 to below 1; not {alpha}")
    return _as_fraction(alpha)


def check_size(size: Any) -> None:
    """Refuse a `size` that is neither a count of rows nor a share."""
    if is_integer(size):
        whole_number("size", size, 1)
    else:
        number("as a share, size", size, 0, 1)


def rows_for_size(size: Any, n: int, least: int) -> int:
    """The number of rows that `size` asks for. A share gives at least `least`."""
    if not is_integer(size):
        return max(least, round(float(size) * n))
    if not least <= size <= n:
        reason = " (a row a class)" if least > 1 else ""
        remedy = "; if the target is a quantity, leave it out" if size < least else ""
        raise InputError(f"size must be from {least}{reason} to {n:,}, not {size}{remedy}")
    return int(size)


def _as_fraction(share: Any) -> Fraction:
    """0.07 * 100 is 7, though in floating point it is more, and in float32 more still."""
    digits = str(share) if isinstance(share, np.floating) else share
    return Fraction(float(digits)).limit_denominator(10**7)


def _rounded_half_up(value: Fraction) -> int:
    return math.floor(value + Fraction(1, 2))


def _apportion(share: Fraction, total: int, sizes: list[int], caps: list[int]) -> list[int]:
    """Round each class's share, and move by one from the largest class down to reach `total`."""
    counts = [
        min(_rounded_half_up(share * size), cap) for size, cap in zip(sizes, caps, strict=True)
    ]
    largest_first = sorted(range(len(sizes)), key=lambda label: -sizes[label])
    missing = total - sum(counts)
    while missing:
        for label in largest_first:
            step = int(np.sign(missing))
            if 0 <= counts[label] + step <= caps[label]:
                counts[label] += step
                missing -= step
    return counts


def _given_removals(remove: Any, classes: list, sizes: list[int], caps: list[int]) -> list[int]:
    if not isinstance(remove, Mapping):
        if np.shape(remove) != (len(classes),):
            raise InputError(f"remove must be a mapping, or a count or share for each of {classes}")
        remove = dict(zip(classes, remove, strict=True))
    if unknown := [label for label in remove if label not in classes]:
        raise InputError(f"remove names the class {unknown[0]!r}; the classes are {classes}")
    return [
        _given_removal(remove.get(label, 0), label, size, cap)
        for label, size, cap in zip(classes, sizes, caps, strict=True)
    ]


def _given_removal(amount: Any, label: Any, size: int, cap: int) -> int:
    if not is_integer(amount):
        if not 0 <= number(f"the share for class {label!r}", amount) < 1:
            raise InputError(
                f"remove gives class {label!r} {amount}; give a count as an int, or a share from "
                "0 to below 1"
            )
        return min(_rounded_half_up(_as_fraction(amount) * size), cap)
    count = whole_number(f"the count for class {label!r}", amount)
    if count > cap:
        raise InputError(f"class {label!r} can lose at most {cap} rows, not {count}")
    return count
