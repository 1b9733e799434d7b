"""Instance selection as the optimisation that it is."""

import math
from typing import Any

import numpy as np

from mdpkit._native.simd import LANES, padded
from mdpkit._support.arguments import number, whole_number
from mdpkit._support.blocks import blocks
from mdpkit.errors import InputError
from mdpkit.selection.base import Selector, generator
from mdpkit.selection.kernels import prototypes as kernel
from mdpkit.selection.kernels.neighbours import tiled
from mdpkit.selection.work import tracked

_CANDIDATES_PER_SWEEP = 6000
_FIRST_SHARE, _MOST_FIRST_ROWS = 0.1, 2000
_HEAT = 0.6  # The first noise on the price, in rows classified rightly.
_SPARE_SHARE = 0.1  # By how much a wanted size is overshot before each trim.


class PrototypeSearch(Selector):
    """Search for the rows that let k-NN classify the most training rows, less a price for each.

    A row never votes for itself. Rows are added and dropped one at a time, with noise on the
    price that dies away. Memory is linear in n, and so is time beyond 6,000 rows. The rows are fitted to
    k-NN, and serve other classifiers less well.

    Parameters
    ----------
    price : how many more training rows a kept row must get right to be worth keeping.
    size : in place of a price, exactly how many rows to keep, or as a float their share.
    k : the number of neighbours that vote.
    sweeps : how many times up to 6,000 random rows, and all kept rows, are tried.
    keep_classes : never drop the last row of a class.
    random_state : a seed or a numpy generator.

    Attributes
    ----------
    accuracy_ : the share of training rows that the kept rows, other than itself, classify rightly.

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
        self.price, self.size, self.k, self.sweeps = price, size, k, sweeps
        self.keep_classes, self.random_state = keep_classes, random_state

    def _check_parameters(self) -> None:
        number("price", self.price, 0)
        whole_number("k", self.k, 1)
        whole_number("sweeps", self.sweeps, 1)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        n, price = len(X), float(self.price)
        k, sweeps = min(self.k, n), self.sweeps
        wanted = self._wanted_size(n)
        first = wanted or max(min(int(_FIRST_SHARE * n), _MOST_FIRST_ROWS), k * len(self.classes_))
        search = _Search(X, y, k, first, self.keep_classes, generator(self.random_state))
        for heat in tracked("searching", np.linspace(0, _HEAT, sweeps)[::-1], sweeps):
            if wanted is None:
                search.sweep(search.candidates(), price, heat, k, n)
            else:
                search.sweep(
                    search.candidates(), 0.5, 0, wanted, math.ceil((1 + _SPARE_SHARE) * wanted)
                )
                search.trim(wanted)
        # End where no single move pays, or on many rows, where no drop does.
        while wanted is None and search.sweep(
            search.candidates(n <= _CANDIDATES_PER_SWEEP), price, 0, k, n
        ):
            pass
        self.accuracy_ = float(search.state.right.mean())
        return search.members()

    def _wanted_size(self, n: int) -> int | None:
        if self.size is None:
            return None
        least = len(self.classes_) if self.keep_classes else 1
        if isinstance(self.size, float):
            return max(least, round(number("as a share, size", self.size, 0, 1) * n))
        if not least <= whole_number("size", self.size, 1) <= n:
            raise InputError(f"size must be from {least} (a row a class) to {n:,}, not {self.size}")
        return int(self.size)


class _Search:
    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        k: int,
        size: int,
        keep_classes: bool,
        rng: np.random.Generator,
    ) -> None:
        n, self._rng, self._spare = len(X), rng, int(bool(keep_classes))
        offsets = X - X[0]
        points = np.ldexp(offsets, -math.frexp(np.abs(offsets).max())[1]).astype(np.float32)
        order = rng.permutation(n)
        firsts = np.unique(y[order], return_index=True)[1]
        members = np.concatenate([order[firsts], np.delete(order, firsts)])
        self._size = size = min(size, n)
        slots = np.full(n, -1)
        slots[members[:size]] = np.arange(size)
        self.state = kernel.State(
            points=points,
            labels=y,
            tiles=tiled(points),
            found=np.empty((n, k + 1), np.int64),
            squares=np.empty((n, k + 1), np.float32),
            reach=np.full((2, padded(n)), -1, np.float32),
            right=np.empty(n, bool),
            members=members,
            member_tiles=tiled(points[members[:size]], n),
            slots=slots,
            class_sizes=np.bincount(y[members[:size]], minlength=len(firsts)),
            near=np.empty(n + 1, np.int64),
            near_squares=np.empty(n + 1, np.float32),
            lanes=np.empty(LANES, np.float32),
            votes=np.empty(k, y.dtype),
        )
        for rows in blocks(n, size * X.shape[1], 1 << 29):
            kernel.relist(self.state, np.arange(rows.start, rows.stop), size)

    def members(self) -> np.ndarray:
        return self.state.members[: self._size].copy()

    def candidates(self, outsiders: bool = True) -> np.ndarray:
        n = len(self.state.points)
        drawn = self._rng.choice(n, min(n, _CANDIDATES_PER_SWEEP) * outsiders, replace=False)
        return self._rng.permutation(np.union1d(drawn, self.members()))

    def sweep(self, items: np.ndarray, price: float, heat: float, least: int, most: int) -> bool:
        """Try each item once, and say whether any moved."""
        before = self.state.slots >= 0
        prices = price + heat * self._rng.logistic(size=len(items))
        for part in blocks(len(items), self.state.points.size, 1 << 28):
            limits = (self._size, least, most, self._spare)
            self._size = kernel.sweep(self.state, items[part], prices[part], *limits)
        return bool((before != (self.state.slots >= 0)).any())

    def trim(self, size: int) -> None:
        """Drop the rows that are missed least."""
        price = 0.5
        while self._size > size:
            self.sweep(self.candidates(outsiders=False), price, 0, size, size)
            price = max(price + 1, 1.3 * price)
