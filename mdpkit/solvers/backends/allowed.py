"""The sets that a model may choose, as linear rows."""

from dataclasses import dataclass, replace

import numpy as np

from mdpkit.formulations.cliques import cover_by_cliques
from mdpkit.model.constraints.total import Total
from mdpkit.model.copies import Copies
from mdpkit.model.problem import Problem
from mdpkit.model.restriction import Restriction
from mdpkit.model.run import Run
from mdpkit.solvers.backends.conditioning import conditioned
from mdpkit.solvers.backends.extendable import Extend
from mdpkit.solvers.backends.program import Program, indicator

_MOST_SEARCHED_ROWS = 200  # A search holds its rows dense.
_ROW_TOLERANCE = 1e-9  # Relative to the terms of an added row, as for a Total.


@dataclass(frozen=True)
class AllowedSets:
    """The sets that keep a problem's constraints, and the rows of the user's extension."""

    problem: Problem
    extension: Program | None = None

    @classmethod
    def of(cls, problem: Problem, run: Run, extend: Extend | None, name: str) -> "AllowedSets":
        """Call `extend`, if it is given, as for the formulation `name`."""
        if extend is None:
            return cls(problem)
        with run.off_the_clock():
            from mdpkit.solvers.backends.extension import extension_rows
        return cls(problem, extension_rows(extend, name, problem))

    def holds(self, selected: np.ndarray) -> bool:
        """Whether a solver's answer is allowed on the user's own data, beyond its tolerances.

        An added row that has variables of the user's own is left to the solver.
        """
        if not self.problem.is_feasible(selected):
            return False
        if self.extension is None:
            return True
        rows = self.extension.only_rows(np.flatnonzero(self.extension.is_on_items()))
        x = indicator(selected, rows.column_count)
        totals = rows.matrix @ x
        tolerance = _ROW_TOLERANCE * (abs(rows.matrix) @ x)
        is_kept = (rows.row_lower - tolerance <= totals) & (totals <= rows.row_upper + tolerance)
        return bool(is_kept.all())

    def for_search(self, part: Restriction) -> Problem:
        """The problem of `part` for a native search, with what added rows it can take as Totals."""
        if self.extension is None:
            return part.problem
        rows = self.extension.only_rows(np.flatnonzero(self.extension.is_on_items()))
        rows = rows.restricted(part.chosen, part.free)
        totals = []
        for row in range(min(len(rows.row_lower), _MOST_SEARCHED_ROWS)):
            limits = (rows.row_lower[row], rows.row_upper[row])
            at_least, at_most = (float(limit) if np.isfinite(limit) else None for limit in limits)
            values = rows.matrix[[row]].toarray()[0, : rows.n]
            totals.append(Total(values, at_least, at_most).aligned(None, rows.n))
        return replace(part.problem, constraints=(*part.problem.constraints, *totals))

    def linear_rows(self, chosen: np.ndarray, free: np.ndarray) -> Program:
        """All rows but those of conflicts, over the `free` items, once `chosen` are in the set."""
        problem = self.problem
        rules = problem.rules
        program = self.extension or Program.of_items(problem.n)
        program = program.with_counts(
            [np.arange(problem.n), problem.include, problem.exclude],
            lower=[problem.sizes.start, len(problem.include), 0],
            upper=[problem.sizes.stop - 1, len(problem.include), 0],
        )
        if rules.row_count:
            program = program.with_rows(rules.matrix, rules.lower, rules.upper)
        size = None if problem.m is None else problem.m - len(chosen)
        return conditioned(program.restricted(chosen, free), size)

    def program(self, chosen: np.ndarray, free: np.ndarray, run: Run) -> Program:
        """All rows over the `free` items, once `chosen` are in the set and the others are out."""
        program = self.linear_rows(chosen, free)
        if not self.problem.rules.has_conflicts:
            return program
        blocked = np.flatnonzero(self.conflicts(chosen, free).any(axis=0))
        cliques = cover_by_cliques(self.conflicts(free, free), run.check)
        return program.with_counts([blocked], upper=0).with_counts(cliques, upper=1)

    def copies(self, free: np.ndarray, run: Run) -> Copies:
        """The copies among the `free` items, which no added row tells apart either."""
        return Copies.in_run(run, free, None if self.extension is None else self.extension.matrix)

    def ordered_program(
        self, chosen: np.ndarray, free: np.ndarray, copies: Copies, run: Run
    ) -> Program:
        """`program`, for only the sets that take the first ones of their `copies`."""
        return self.program(chosen, free, run).with_order(*copies.neighbours())

    def conflicts(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Which items of `rows` exclude which other items of `columns`."""
        return self.problem.rules.conflicts_between(self.problem.oracle, rows, columns)
