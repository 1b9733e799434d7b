"""Copies: items with the same distances to all others, the same score, and the same rules.

Exchanging two copies changes neither a set's value nor whether it is feasible. So a proof needs
only the *ordered* sets, which take the first few items of each class of copies.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdpkit._support.blocks import UNLIMITED, WorkControl
from mdpkit._support.equal_rows import first_equal_rows, first_equal_sparse_rows
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import NO_ITEMS
from mdpkit.model.run import Run

_SAMPLED_ITEMS = 4  # Times the root of n. Classes of two then show as about eight pairs.


@dataclass(frozen=True, eq=False)
class Copies:
    """The classes of copies among some items, which are numbered from 0. False if all are single.

    Attributes
    ----------
    first : ndarray
        For each item, the first item of its class.
    """

    first: np.ndarray

    @classmethod
    def among(
        cls,
        problem: Problem,
        items: np.ndarray,
        control: WorkControl = UNLIMITED,
        added_rows: Any = None,
    ) -> "Copies":
        """Among the sorted `items`. An included or excluded item has no copies.

        `added_rows` is a sparse array of further rules, with a column for each item of the problem.
        """
        copies = cls(problem.oracle.first_copies(items, control))
        if not copies:
            return copies
        is_decided = np.isin(items, problem.include) | np.isin(items, problem.exclude)
        objective = problem.objective_function
        own_values = objective.insertion_values(problem.oracle, problem.scores, NO_ITEMS, items)
        traits = [copies.first, own_values, np.where(is_decided, items, -1)]
        for rows in (problem.rules.matrix, added_rows):
            if rows is not None:
                traits.append(first_equal_sparse_rows(rows[:, items].T.tocsr()))
        return cls(first_equal_rows(np.column_stack(traits)))

    @classmethod
    def in_run(cls, run: Run, items: np.ndarray, added_rows: Any = None) -> "Copies":
        """Among the sorted `items` of the run's problem.

        The user's whole problem decides, as the scores of a restriction are rounded.
        """
        whole = run.whole_problem
        positions = np.searchsorted(whole.positions, run.problem.positions[items])
        return cls.among(whole, positions, run, added_rows)

    def __bool__(self) -> bool:
        return len(self.firsts) < len(self.first)

    @cached_property
    def firsts(self) -> np.ndarray:
        """The first item of each class."""
        return np.flatnonzero(self.first == np.arange(len(self.first)))

    @cached_property
    def classes(self) -> np.ndarray:
        """For each item, the number of its class in `firsts`."""
        return np.searchsorted(self.firsts, self.first)

    @cached_property
    def ranks(self) -> np.ndarray:
        """For each item, how many of its copies come before it."""
        order = np.argsort(self.first, kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - np.searchsorted(self.first[order], self.first[order])
        return ranks

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Each item that has a later copy, and the next such copy."""
        order = np.argsort(self.first, kind="stable")
        follows = np.flatnonzero(self.ranks[order])
        return order[follows - 1], order[follows]

    def first_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the second item of each class that has several."""
        second = np.flatnonzero(self.ranks == 1)
        return self.first[second], second

    def ordered(self, selected: np.ndarray) -> np.ndarray:
        """The ordered set that has as many items of each class as `selected`."""
        counts = np.bincount(self.first[selected], minlength=len(self.first))
        return np.flatnonzero(self.ranks < counts[self.first])

    def take(self, items: np.ndarray) -> "Copies":
        """The classes among some of the items, given as sorted numbers or as a mask."""
        _, first, inverse = np.unique(self.first[items], return_index=True, return_inverse=True)
        return Copies(first[inverse])


def copies_per_item(problem: Problem) -> float:
    """About how many others have the same distances as an item has, from a small sample.

    It tells whether looking at all items will pay, and never decides anything else.
    """
    n = problem.n
    size = min(n, _SAMPLED_ITEMS * math.isqrt(n))
    if size < 2:
        return 0.0
    sample = np.sort(np.random.default_rng(0).choice(n, size, replace=False))
    # Copies agree within the sample too, which is far less to read than their whole rows.
    alike = problem.oracle.take(sample).first_copies(np.arange(size))
    suspects = sample[np.bincount(alike)[alike] > 1]
    if len(suspects) == 0:
        return 0.0
    counts = np.bincount(problem.oracle.first_copies(suspects))
    return (n - 1) * float(counts @ (counts - 1)) / (size * (size - 1))
