"""Choosing one round's rows for `GuidedSelection`, among those that the classifier finds hard."""

from dataclasses import dataclass

import numpy as np

from mdpkit.distances.base import Distances
from mdpkit.selection.medoids import find_medoids, nearest_sources


@dataclass(frozen=True)
class BatchParameters:
    """Tuning values. Margins are in units of a kept row's typical margin."""

    candidates_per_row: int = 4  # The rows of lowest margin that a batch is chosen from,
    most_candidates: int = 1000  # or all misclassified ones, up to so many.
    most_influence_rows: int = 250  # A larger batch is chosen as medoids, which scale better.
    witnesses: int = 1500  # Influence is measured on so many rows nearest the boundary.
    boundary_width: float = 0.4  # A witness counts less once its margin is this far from 0.
    step: float = 0.7  # The share of its own shortfall that a new row is expected to make up.
    shortfall_range: tuple[float, float] = (0.1, 1.5)  # So that no outlier seems decisive.
    harm: float = 0.3  # What a row does to its rivals' witnesses, beside what it does for its own.


_PARAMETERS = BatchParameters()


@dataclass(frozen=True)
class Round:
    """What a round knows. `margins` and `rivals` follow `pool`, which is sorted by margin."""

    distances: Distances
    labels: np.ndarray
    kept: np.ndarray
    pool: np.ndarray
    margins: np.ndarray
    rivals: np.ndarray
    size: int  # Of the batch.
    rng: np.random.Generator

    def candidates(self) -> np.ndarray:
        """The positions in `pool` of the rows with the lowest margins."""
        wanted = min(_PARAMETERS.candidates_per_row * self.size, len(self.pool))
        misclassified = int((self.margins < 0).sum())
        if misclassified <= wanted:
            return np.arange(wanted)
        count = max(wanted, min(misclassified, _PARAMETERS.most_candidates))
        return np.sort(self.rng.choice(misclassified, count, replace=False))


def by_medoids(current: Round) -> np.ndarray:
    """The candidates that stand best for all candidates."""
    rows = current.pool[current.candidates()]
    return rows[find_medoids(current.distances.take(rows), current.size, current.rng).rows]


def by_influence(current: Round) -> np.ndarray:
    """One at a time, the candidate that is expected to move the most rows across the boundary.

    A smooth classifier's margin rises around a new row for its class, and falls for the rows that
    have its class as their rival. Each pick updates those expected margins, which spreads the batch.
    """
    if current.size > _PARAMETERS.most_influence_rows:
        return by_medoids(current)
    candidates = current.candidates()
    witnesses = np.argsort(np.abs(current.margins), kind="stable")[: _PARAMETERS.witnesses]
    effects = _effects(current, candidates, witnesses)
    expected = current.margins[witnesses].astype(np.float32)
    picks: list[int] = []
    for _ in range(current.size):
        gains = effects @ (1 - np.tanh(expected / _PARAMETERS.boundary_width) ** 2)
        gains[picks] = -np.inf
        picks.append(int(gains.argmax()))
        expected += effects[picks[-1]]
    return current.pool[candidates[picks]]


def _effects(current: Round, candidates: np.ndarray, witnesses: np.ndarray) -> np.ndarray:
    """How adding each candidate is expected to change each witness's margin."""
    candidate_rows = current.pool[candidates]
    witness_rows = current.pool[witnesses]
    # A new row reaches a witness about as far as the witness's nearest kept rows do.
    nearest = nearest_sources(current.distances, current.kept, 2, rows=witness_rows)
    reach = nearest.distances.mean(axis=1)
    block = current.distances.quick_block(candidate_rows, witness_rows)
    ratios = np.divide(block, reach, out=np.full(block.shape, np.inf), where=block < 8 * reach)
    effects = np.exp(-np.square(ratios, dtype=np.float32))

    own_class = current.labels[candidate_rows, None]
    helps = own_class == current.labels[witness_rows]
    harms = own_class == current.rivals[witnesses]
    effects *= helps - np.float32(_PARAMETERS.harm) * harms
    effects[candidates[:, None] == witnesses] = 0  # Only what a row does for others generalises.
    shortfalls = np.clip(1 - current.margins[candidates], *_PARAMETERS.shortfall_range)
    effects *= _PARAMETERS.step * shortfalls[:, None]
    return effects
