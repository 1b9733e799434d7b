"""The constructions, and the first set and bound that the solvers start from."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mdpkit.model.objectives.max_min import MaxMin, all_ceilings
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.farthest.construction import Picks, StrictLimit, farthest_first
from mdpkit.solvers.farthest.samples import spread_sample, strata_of
from mdpkit.solvers.maxmin.constructions import bounds
from mdpkit.solvers.maxmin.constructions.dropping import survival_ranks
from mdpkit.solvers.rules.admission import Admission
from mdpkit.solvers.rules.growing import grown_by_priority
from mdpkit.solvers.rules.requirements import Requirements

_MAX_PAIRED_POINTS = 2_000  # Among more points, nothing here goes through all pairs.
_REPAIR_MOVES = 20_000
# Where most items stay, dropping beats adding. Among fewer items a search beats both as soon, and
# among more, dropping's pass through all pairs takes too long.
_SIZES_FOR_DROPPING = range(2_000, 20_001)
# With fewer picks or more dimensions, a search gets as far as the sweeps about as soon.
_FEWEST_SWEPT_PICKS = 100
_MOST_SWEPT_DIMENSIONS = 3


def start(problem: Problem, run: Run) -> np.ndarray:
    """Submit a bound, and each cheap construction's set that keeps the rules.

    Returns the best sweep's set or else farthest-first's, kept or not. No iterations are counted.
    """
    requirements = Requirements.of(problem)
    picks = farthest_first(
        problem.oracle, MaxMin.of(problem).item_ceilings, requirements, StrictLimit(run)
    )
    run.offer(picks.items)
    submit_bound(problem, run, picks if requirements.is_plain else None)
    selected = picks.items
    for selected in _sweeps(problem, requirements, picks.last_gap, run):
        run.offer(selected)
    if problem.n in _SIZES_FOR_DROPPING and 2 * requirements.fewest >= problem.n:
        run.check()
        run.offer(by_dropping(problem, requirements, run, StrictLimit(run)))
    return selected


def first_set(problem: Problem, run: Run) -> np.ndarray | None:
    """As `start`, but insists on a set that keeps the quotas and totals. None if the run ends first.

    The set may still have a pair that is too close for a separation.
    """
    selected = start(problem, run)
    if run.best is not None or run.should_stop():
        return run.best
    relaxed = without_pair_rules(problem)
    if relaxed.is_feasible(selected):
        return selected
    found = repaired(relaxed, Requirements.of(problem), selected, run)
    run.offer(found)
    return found


def without_pair_rules(problem: Problem) -> Problem:
    """The problem without separation and distinctness, which only put a floor under the value."""
    if not problem.rules.has_conflicts:
        return problem
    kept = [rule for rule in problem.constraints if not rule.rules.has_conflicts]
    return replace(problem, constraints=tuple(kept))


def submit_bound(problem: Problem, run: Run, picks: Picks | None) -> None:
    """`picks` are those of a farthest-first run without rules, if there has been one."""
    distances = problem.oracle
    ceilings = MaxMin.of(problem).item_ceilings
    size = problem.sizes[0]  # A larger set is worth no more than its subsets.
    if ceilings is not None:
        run.submit_bound(np.partition(ceilings, -size)[-size])
    if size == 1:
        return
    if not distances.is_stored:
        run.submit_bound(distances.largest_possible)
    if picks is None:
        run.check()
        any_items = Requirements.of_size(problem.n, size)
        picks = farthest_first(distances, ceilings, any_items, StrictLimit(run))
    if picks.last_gap < math.inf:
        run.submit_bound(bounds.bound_by_last_gap(distances, picks))
    if distances.is_stored or problem.n <= _MAX_PAIRED_POINTS:
        run.submit_bound(bounds.bound_by_widest_cell(distances, ceilings, picks, run))
    if run.bound < problem.rules.separation:
        run.submit_bound(-math.inf)


def _sample(problem: Problem, requirements: Requirements, size: int, run: Run) -> np.ndarray:
    size = max(_MAX_PAIRED_POINTS, size)
    strata = strata_of(requirements)
    return spread_sample(
        problem.oracle, MaxMin.of(problem).item_ceilings, strata, size, run.rng, StrictLimit(run)
    )


def _sweeps(
    problem: Problem, requirements: Requirements, to_beat: float, run: Run
) -> Iterable[np.ndarray]:
    is_large = problem.n > _MAX_PAIRED_POINTS and requirements.fewest >= _FEWEST_SWEPT_PICKS
    geometry = problem.oracle.geometry() if is_large and 0 < to_beat < math.inf else None
    if geometry is None or geometry.dimensions > _MOST_SWEPT_DIMENSIONS:
        return ()
    from mdpkit.solvers.maxmin.constructions.sweeps import swept_sets

    pace = StrictLimit(run).before_step
    return swept_sets(geometry, all_ceilings(problem), requirements, to_beat, pace)


def by_dropping(
    problem: Problem, requirements: Requirements, run: Run, limit: StrictLimit
) -> np.ndarray:
    """Under rules, drop to the last item, and then take back the admitted ones in reverse order."""
    distances = problem.oracle
    items = np.arange(problem.n)
    if not distances.is_stored:
        items = _sample(problem, requirements, 4 * requirements.fewest, run)
        distances = distances.take(items)
    keep = requirements.fewest if requirements.is_plain else 1
    priorities = np.full(problem.n, -1.0)
    priorities[items] = survival_ranks(distances, all_ceilings(problem)[items], keep, limit)
    return grown_by_priority(Admission(requirements), priorities)


def repaired(
    problem: Problem, requirements: Requirements, selected: np.ndarray, run: Run
) -> np.ndarray | None:
    """After a dead end: a set from a short search on a sample or, failing that, from HiGHS."""
    from mdpkit.solvers.maxmin.climbing import improve

    if len(selected) <= _MAX_PAIRED_POINTS:
        items = np.union1d(selected, _sample(problem, requirements, 0, run))
        if (found := improve(problem, run, items, _REPAIR_MOVES, selected)) is not None:
            return found

    from mdpkit.solvers.rules.feasibility import find_feasible_set

    return find_feasible_set(problem, run)
