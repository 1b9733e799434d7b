"""A problem's constraints on a few thousand items, scaled for the relaxations."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mdpkit.solvers.maxsum.bounds.base import LinearBound

ROW_MARGIN = 1e-13  # Times k: more than rounding does to the sum of k scaled coefficients.
CLIQUE = -1  # In place of a row's number in the problem.
_LIMIT_ROUNDING = 1e-15


@dataclass(frozen=True)
class DenseRules:
    """Rows `lower <= rows @ x <= upper`, and pairs that exclude each other.

    Every feasible set keeps these rules. A set that keeps them may still miss a limit by a
    rounding error, so the problem has the last word on it.

    Attributes
    ----------
    rows : scipy.sparse.csr_array
        Each row's coefficients span between 1/2 and 1. Rows that no set can break are left out.
    lower, upper : ndarray
    prices : ndarray
        The rows' Lagrange multipliers, which relaxations improve in place.
    origin : ndarray
        Each row's number in the problem, or `CLIQUE`: at most one of some conflicting items.
    scale : ndarray
        What each of the problem's rows was divided by.
    conflicts : ndarray
        Whether two items exclude each other. It is empty if none do.
    """

    rows: Any
    lower: np.ndarray
    upper: np.ndarray
    prices: np.ndarray
    origin: np.ndarray
    scale: np.ndarray
    conflicts: np.ndarray

    @classmethod
    def of(
        cls,
        rows: Any,
        lower: np.ndarray,
        upper: np.ndarray,
        k: int,
        *,
        prices: np.ndarray | None = None,
        conflicts: np.ndarray | None = None,
    ) -> "DenseRules":
        """The rules for choosing `k` items, with 0 < k < n. `rows` is a sparse array."""
        count = len(lower)
        return cls(
            rows=rows.tocsr(copy=True),
            lower=lower,
            upper=upper,
            prices=np.zeros(count) if prices is None else prices,
            origin=np.arange(count),
            scale=np.ones(count),
            conflicts=np.zeros((0, 0), bool) if conflicts is None else conflicts,
        ).scaled(k)

    def scaled(self, k: int) -> "DenseRules":
        """The same rules with each row's range brought near 1, and without the needless rows."""
        if len(self.lower) == 0:
            return self
        rows = self.rows.copy()
        lengths = np.diff(rows.indptr)
        smallest = rows.min(axis=1).toarray().ravel()
        largest = rows.max(axis=1).toarray().ravel()
        # Every set has k items, so an offset in a full row can move to its limits.
        offset = np.where(lengths == rows.shape[1], smallest, 0.0)
        rounding = _LIMIT_ROUNDING * k * np.abs(offset)
        lower = self.lower - k * offset - rounding
        upper = self.upper - k * offset + rounding
        rows.data -= np.repeat(offset, lengths)

        scale = np.ldexp(1.0, np.frexp(0.999 * (largest - smallest))[1])
        rows.data /= np.repeat(scale, lengths)
        most_terms = np.minimum(k, lengths)
        is_needed = lower > most_terms * (smallest - offset)
        is_needed |= upper < most_terms * (largest - offset)
        return replace(
            self,
            rows=rows,
            # A limit beyond all sums says the same from nearby, and keeps the prices finite.
            lower=np.minimum(lower / scale, k + 1),
            upper=np.maximum(upper / scale, -k - 1),
            prices=self.prices * scale,
            scale=self.scale * scale,
        ).only(is_needed)

    def only(self, is_kept: np.ndarray) -> "DenseRules":
        """With only the rows in a mask."""
        return replace(
            self,
            rows=self.rows[np.flatnonzero(is_kept)],
            lower=self.lower[is_kept],
            upper=self.upper[is_kept],
            prices=self.prices[is_kept],
            origin=self.origin[is_kept],
            scale=self.scale[is_kept],
        )

    def restricted(self, is_chosen: np.ndarray, is_free: np.ndarray, k: int) -> "DenseRules":
        """The rules for choosing `k` more of the free items, with 0 < k < n."""
        used = self.rows @ is_chosen.astype(np.float64)
        rounding = _LIMIT_ROUNDING * (abs(self.rows) @ is_chosen.astype(np.float64))
        conflicts = self.conflicts
        return replace(
            self,
            rows=self.rows[:, np.flatnonzero(is_free)],
            lower=self.lower - used - rounding,
            upper=self.upper - used + rounding,
            conflicts=conflicts[np.ix_(is_free, is_free)] if conflicts.size else conflicts,
        ).scaled(k)

    def with_cliques(self, cliques: np.ndarray) -> "DenseRules":
        """With a further row for each mask of items that all conflict with each other."""
        from scipy import sparse  # The problem's rules have imported it.

        ones = np.ones(len(cliques))
        return replace(
            self,
            rows=sparse.vstack([self.rows, sparse.csr_array(cliques * 1.0)], format="csr"),
            lower=np.append(self.lower, -np.inf * ones),
            upper=np.append(self.upper, ones),
            prices=np.append(self.prices, 0 * ones),
            origin=np.append(self.origin, np.full(len(cliques), CLIQUE)),
            scale=np.append(self.scale, ones),
        )

    def conflicting_with(self, is_chosen: np.ndarray) -> np.ndarray:
        """A mask of the items that conflict with one in the mask `is_chosen`."""
        if self.conflicts.size == 0:
            return np.zeros_like(is_chosen)
        return self.conflicts[is_chosen].any(axis=0)

    def decisions(self, k: int) -> tuple[np.ndarray, np.ndarray] | None:
        """As `LinearBound.decisions`, from each row alone. None if a row cannot be kept."""
        is_required = np.zeros(self.rows.shape[1], bool)
        is_banned = np.zeros_like(is_required)
        for row in np.flatnonzero(self.origin != CLIQUE):
            values = np.zeros(len(is_required))
            entries = slice(*self.rows.indptr[row : row + 2])
            values[self.rows.indices[entries]] = self.rows.data[entries]
            for sign, limit in ((1, self.lower[row]), (-1, self.upper[row])):
                most = LinearBound(0.0, sign * values, k)
                cutoff = sign * limit - ROW_MARGIN * k
                if most.value <= cutoff:
                    return None
                required, free = most.decisions(cutoff)
                is_required |= required
                is_banned |= ~(required | free)
        return None if (is_required & is_banned).any() else (is_required, ~is_required & ~is_banned)


def whole_limits(rows: Any, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The limits, rounded inward for rows of whole numbers.

    A limit's tolerance would otherwise lift every bound a little above the best set.
    """
    entries = rows.tocoo()
    is_whole = np.ones(len(lower), bool)
    is_whole[entries.row[entries.data != np.rint(entries.data)]] = False
    return np.where(is_whole, np.ceil(lower), lower), np.where(is_whole, np.floor(upper), upper)
