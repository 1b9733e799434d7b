"""What a file holds, and the problem that a user's options make of it."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mdpkit.distances.base import Distances
from mdpkit.errors import InputError
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.base import Table
from mdpkit.io.warning import warn
from mdpkit.model.constraints import Distinct, Separation, Total
from mdpkit.model.problem import Problem, assemble


@dataclass(frozen=True)
class Contents:
    """What a file holds, before the user's choice of m and objective.

    Attributes
    ----------
    m : the file's own, if it has one.
    measure : how the distances were computed, in words. Empty if the file lists them.
    table : the table whose rows are the points.
    columns : the names of the points' coordinates.
    constraints : those that the options set on a table's columns.
    own_constraints : those of a CDP or GDP file, which take the place of m under max-min.
    """

    distances: Distances
    name: str = ""
    m: int | None = None
    scores: np.ndarray | None = None
    labels: Sequence[Hashable] | None = None
    points: Any = None
    measure: str = ""
    table: Table | None = None
    columns: Sequence[str] = ()
    constraints: Sequence[Any] = ()
    own_constraints: Sequence[Total] = ()

    def problem(self, m: int | None, options: ReadOptions) -> Problem:
        """The problem of choosing `m` items, or as many as the file says."""
        constraints = [*self._own_constraints(m, options), *self.constraints, *options.constraints]
        if options.min_distance is not None:
            constraints.append(Separation(options.min_distance))
        if options.distinct:
            constraints.append(Distinct())
        if self.scores is None and options.score_weight not in (None, 1):
            raise InputError("there are no scores to weigh; name their column with --scores")
        return assemble(
            self.distances,
            self.m if m is None else m,
            scores=self.scores,
            include=self._items(options.include),
            exclude=self._items(options.exclude),
            name=self.name,
            labels=self.labels,
            points=self.points,
            objective=options.objective or "max-sum",
            constraints=constraints,
            score_weight=1.0 if options.score_weight is None else options.score_weight,
        )

    def needs_m(self, options: ReadOptions) -> bool:
        """Whether the file leaves it to the user how many items to choose."""
        is_max_min = str(options.objective).strip().casefold() == "max-min"
        return self.m is None and not (self.own_constraints and is_max_min)

    def _own_constraints(self, m: int | None, options: ReadOptions) -> Sequence[Total]:
        if not self.own_constraints or (m is None and not self.needs_m(options)):
            return self.own_constraints
        limits = "capacities and costs" if len(self.own_constraints) > 1 else "capacities"
        if m is None:
            raise InputError(
                f"give --objective max-min to apply its {limits}, or -m to use its distances alone"
            )
        warn(
            f"only the distances are read; the file's {limits} are not applied "
            "(for those, give --objective max-min and no -m)"
        )
        return ()

    def _items(self, given: list[Any]) -> list[Any]:
        if self.labels is not None:  # Ids are text, and the id 7 must not pass for position 7.
            return list(map(str, given))
        for item in given:
            if isinstance(item, str) and not re.fullmatch(r"0|-?[1-9]\d*", item):
                raise InputError(f"{item!r} is not a position; to name rows by id, add --id COLUMN")
        return [int(item) if isinstance(item, str) else item for item in given]
