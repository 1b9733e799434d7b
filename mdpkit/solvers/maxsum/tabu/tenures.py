"""For how many moves a swapped item stays tabu, after Zhou, Hao and Duval (2017)."""

import numpy as np

from mdpkit._native.jit import kernel

_PUBLISHED = 15 * np.array([1, 2, 1, 4, 1, 2, 1, 8, 1, 2, 1, 4, 1, 2, 1])
_MOVES_PER_ENTRY = 100
_ADDED_SHARE = 0.7  # An added item's tenure, as a share of the dropped one's.
_FULL_SIDE = 160  # A side with fewer items cannot spare the published numbers.


@kernel
def tenures(move: int, n: int, m: int, scale: float, bits: int) -> tuple[int, int]:
    """The tenures of the dropped item and of the added one, at most `scale` of the published.

    `bits` holds 16 random bits.
    """
    published = float(_PUBLISHED[move // _MOVES_PER_ENTRY % len(_PUBLISHED)])
    dropped_for = _scaled(published, n - m, scale, bits)
    return dropped_for, _scaled(_ADDED_SHARE * published, m, scale, bits >> 8)


@kernel
def _scaled(published: float, side: int, scale: float, bits: int) -> int:
    if side >= _FULL_SIDE:
        return int(published * scale)
    shortened = published * min(side / _FULL_SIDE, scale)
    return min(side - 1, int(shortened + (bits & 0xFF) / 128))
