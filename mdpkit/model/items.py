"""Lists of items, as users give them: by position or by label."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from mdpkit._support.arguments import is_integer
from mdpkit.errors import InputError


def positions(items: Any, n: int, what: str) -> np.ndarray:
    """`items` as sorted, distinct positions below n."""
    given = items if isinstance(items, np.ndarray) else np.array(listed(items, what), object)
    if given.dtype == object and all(is_integer(item) and abs(item) < 2**62 for item in given):
        given = given.astype(np.int64)
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise InputError(f"{what} must be a list of positions: whole numbers from 0 to {n - 1}")
    ordered = np.sort(given).astype(np.int64, copy=False)
    if ordered.size and (ordered[0] < 0 or ordered[-1] >= n):
        stray = ordered[0] if ordered[0] < 0 else ordered[-1]
        raise InputError(f"{what} holds {stray}, but positions run from 0 to {n - 1}")
    if (repeated := ordered[1:][ordered[1:] == ordered[:-1]]).size:
        raise InputError(f"{what} holds {repeated[0]} twice")
    return ordered


def named(items: Any, labels: Sequence[Hashable] | None, n: int, what: str) -> np.ndarray:
    """The positions of items that are named by label. Without whole-number labels, a whole
    number is a position."""
    items = [] if items is None else listed(items, what)
    if labels is None or not items:
        return positions(items, n, what)
    position = {label: index for index, label in enumerate(labels)}
    counts = Counter(labels)
    numbered = any(map(is_integer, labels))

    def locate(item: Any) -> int:
        if is_integer(item) and not numbered:
            return item
        if not isinstance(item, Hashable) or counts[item] == 0:
            raise InputError(f"{what} names {item!r}, which is not among the items' labels")
        if counts[item] > 1:
            raise InputError(f"{what} names {item!r}, which is the label of {counts[item]} items")
        return position[item]

    return positions([locate(item) for item in items], n, what)


def listed(items: Any, what: str) -> list:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"{what} must be a list, not {items!r}")
    return list(items)
