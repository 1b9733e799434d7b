"""Entries that a file lists more than once."""

from collections.abc import Callable

import numpy as np

from mdpkit.errors import InputError


def first_of_each(
    keys: np.ndarray, values: np.ndarray, refusal: Callable[[int, int], InputError]
) -> np.ndarray:
    """The first row with each key, in the order of the keys.

    A key that comes again with another value raises `refusal(earlier row, later row)`.
    """
    rows = np.argsort(keys, kind="stable")
    is_first = np.diff(keys[rows], prepend=-1) != 0
    repeats = np.flatnonzero(~is_first)
    if (clashes := repeats[values[rows[repeats]] != values[rows[repeats - 1]]]).size:
        clash = clashes[rows[clashes].argmin()]
        raise refusal(int(rows[clash - 1]), int(rows[clash]))
    return rows[is_first]
