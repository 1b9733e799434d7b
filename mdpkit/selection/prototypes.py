"""Instance selection as the optimisation that it is."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from mdpkit._native.simd import LANES, padded
from mdpkit._support.arguments import number, whole_number
from mdpkit._support.blocks import blocks
from mdpkit._support.progress import with_progress
from mdpkit.selection.allocation import check_size, rows_for_size
from mdpkit.selection.base import Selector
from mdpkit.selection.kernels import prototypes as kernel
from mdpkit.selection.kernels.neighbours import tiled
from mdpkit.selection.parallel import STEPS_PER_CALL
from mdpkit.selection.validation import as_generator


@dataclass(frozen=True)
class PrototypeParameters:
    """The search's tuning values. Prices and noise are in rows classified correctly."""

    candidates: int = 6000  # Random rows tried in a sweep, beside the prototypes.
    start_share: float = 0.1  # Under a price, the search starts from this share of the rows,
    most_start_rows: int = 2000  # but from no more than these.
    first_noise: float = 0.6  # The scale of the logistic noise on the price. It falls to 0.
    overshoot: float = 0.1  # A given size is exceeded by this share, and then trimmed.
    least_price: float = 0.5  # Under a given size, any move that gains a row is made.
    price_growth: float = 1.3  # From one pass of trimming to the next.


_PARAMETERS = PrototypeParameters()


class PrototypeSearch(Selector):
    """Search for the rows that let k-NN classify the most training rows, less a price for each.

    A row never votes for itself. Rows are added and dropped one at a time, with noise on the price
    that dies away. The rows are fitted to k-NN, and serve other classifiers less well.

    Time grows with n times the rows that a sweep tries, which are 6,000 and those kept: so with
    n squared up to 6,000 rows, and more slowly beyond.

    Parameters
    ----------
    price : float, default 1.8
        How many more training rows a kept row must get right to be worth keeping.
    size : int or float, optional
        In place of a price, exactly how many rows to keep, or as a float their share.
    k : int, default 3
        The number of neighbours that vote.
    sweeps : int, default 30
        How many times up to 6,000 random rows, and all kept rows, are tried.
    keep_classes : bool, default True
        Never drop the last row of a class.
    random_state : int or numpy generator, optional
        Fixes the result.

    Attributes
    ----------
    sample_indices_ : ndarray
        The sorted positions of the kept rows.
    accuracy_ : float
        The share of training rows that the kept rows, other than itself, classify correctly.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> selector = PrototypeSearch(size=9, random_state=0).fit(*load_iris(return_X_y=True))
    >>> len(selector.sample_indices_), selector.accuracy_ > 0.95
    (9, True)
    """

    def __init__(
        self,
        price: float = 1.8,
        *,
        size: float | None = None,
        k: int = 3,
        sweeps: int = 30,
        keep_classes: bool = True,
        random_state: Any = None,
    ) -> None:
        self.price = price
        self.size = size
        self.k = k
        self.sweeps = sweeps
        self.keep_classes = keep_classes
        self.random_state = random_state

    def _check_own_parameters(self) -> None:
        number("price", self.price, 0)
        if self.size is not None:
            check_size(self.size)
        whole_number("k", self.k, 1)
        whole_number("sweeps", self.sweeps, 1)

    def _working_bytes(self, n: int, columns: int) -> int:
        return n * (32 * columns + 12 * min(int(self.k), n) + 100)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        search = self._search_by_price(X, y) if self.size is None else self._search_by_size(X, y)
        self.accuracy_ = search.accuracy()
        return search.members()

    def _start(self, X: np.ndarray, y: np.ndarray, size: int) -> "_LocalSearch":
        return _LocalSearch(
            X,
            y,
            k=min(int(self.k), len(X)),
            size=min(size, len(X)),
            least_per_class=int(bool(self.keep_classes)),
            rng=as_generator(self.random_state),
        )

    def _search_by_price(self, X: np.ndarray, y: np.ndarray) -> "_LocalSearch":
        n = len(X)
        k = min(int(self.k), n)
        price = float(self.price)
        size = min(int(_PARAMETERS.start_share * n), _PARAMETERS.most_start_rows)
        search = self._start(X, y, max(size, k * len(self.classes_)))
        noises = np.linspace(0, _PARAMETERS.first_noise, self.sweeps)[::-1]
        for noise in with_progress("searching", noises, len(noises)):
            search.sweep(price, least=k, most=n, noise=noise)
        # End where no single move pays, or on many rows, where no drop does.
        while search.sweep(price, least=k, most=n, only_drops=n > _PARAMETERS.candidates):
            pass
        return search

    def _search_by_size(self, X: np.ndarray, y: np.ndarray) -> "_LocalSearch":
        size = rows_for_size(self.size, len(X), len(self.classes_) if self.keep_classes else 1)
        most = math.ceil((1 + _PARAMETERS.overshoot) * size)
        search = self._start(X, y, size)
        for _ in with_progress("searching", range(self.sweeps), self.sweeps):
            search.sweep(_PARAMETERS.least_price, least=size, most=most)
            search.trim(size)
        return search


class _LocalSearch:
    """A set of prototypes, which starts at random with a row of each class first."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        *,
        k: int,
        size: int,
        least_per_class: int,
        rng: np.random.Generator,
    ) -> None:
        self._size = size
        self._least_per_class = least_per_class
        self._rng = rng

        n = len(X)
        offsets = X - X[0]  # Shifted and scaled by a power of two, they suit float32.
        points = np.ldexp(offsets, -math.frexp(np.abs(offsets).max())[1]).astype(np.float32)
        order = rng.permutation(n)
        firsts = np.unique(y[order], return_index=True)[1]
        members = np.concatenate([order[firsts], np.delete(order, firsts)])
        slots = np.full(n, -1, np.int64)
        slots[members[:size]] = np.arange(size)
        self._state = kernel.PrototypeState(
            points=points,
            labels=y,
            tiled=_tiled_rows(points),
            neighbours=np.empty((n, k + 1), np.int64),
            squares=np.empty((n, k + 1), np.float32),
            is_correct=np.empty(n, bool),
            members=members,
            member_tiles=tiled(points[members[:size]], n),
            slots=slots,
            class_sizes=np.bincount(y[members[:size]], minlength=len(firsts)),
            near=np.empty(n + 1, np.int64),
            near_squares=np.empty(n + 1, np.float32),
            lanes=np.empty(LANES, np.float32),
            votes=np.empty(k, y.dtype),
        )
        for rows in blocks(n, size * X.shape[1], STEPS_PER_CALL):
            kernel.find_neighbours(self._state, np.arange(rows.start, rows.stop), size)

    def members(self) -> np.ndarray:
        return self._state.members[: self._size].copy()

    def accuracy(self) -> float:
        return float(self._state.is_correct.mean())

    def sweep(
        self, price: float, *, least: int, most: int, noise: float = 0.0, only_drops: bool = False
    ) -> bool:
        """Try the prototypes and some random rows once each, and say whether any moved."""
        state = self._state
        n = len(state.points)
        drawn = self._rng.choice(n, 0 if only_drops else min(n, _PARAMETERS.candidates), False)
        items = self._rng.permutation(np.union1d(drawn, self.members()))
        prices = price + noise * self._rng.logistic(size=len(items))
        was_member = state.slots >= 0
        # The kernel only ever raises a tile's reach.
        reach = state.tiled.reach.reshape(2, -1, LANES)
        state.tiled.tile_reach[:, : reach.shape[1]] = reach.max(axis=2)
        for part in blocks(len(items), state.points.size, STEPS_PER_CALL):
            self._size = kernel.sweep(
                state, items[part], prices[part], self._size, least, most, self._least_per_class
            )
        return bool((was_member != (state.slots >= 0)).any())

    def trim(self, size: int) -> None:
        """Drop the rows that are missed least."""
        price = _PARAMETERS.least_price
        while self._size > size:
            self.sweep(price, least=size, most=size, only_drops=True)
            price = max(price + 1, _PARAMETERS.price_growth * price)


def _tiled_rows(points: np.ndarray) -> kernel.TiledRows:
    """In the order of a k-d tree's leaves, which puts near rows in one tile."""
    rows = KDTree(points, leafsize=LANES // 2).indices.astype(np.int64)
    ordered = points[rows]
    starts = np.arange(0, len(rows), LANES)
    return kernel.TiledRows(
        rows=rows,
        places=np.argsort(rows),
        tiles=tiled(ordered),
        box_lows=tiled(np.minimum.reduceat(ordered, starts)),
        box_highs=tiled(np.maximum.reduceat(ordered, starts)),
        reach=np.full((2, padded(len(rows))), -1, np.float32),
        tile_reach=np.full((2, padded(len(starts))), -1, np.float32),
    )
