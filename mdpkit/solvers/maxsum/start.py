"""The set that searches and proofs start from: the best of the constructions that are cheap here.

Nothing in it counts iterations.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from mdpkit._support.arrays import highest
from mdpkit._support.blocks import UNLIMITED
from mdpkit._support.threads import blas_threads
from mdpkit.distances.curvature import concave_shift
from mdpkit.model.budget import BudgetSpent
from mdpkit.model.problem import Problem, improvement
from mdpkit.model.restriction import NO_ITEMS, restrict
from mdpkit.model.run import Run
from mdpkit.model.spread import sample_positions
from mdpkit.solvers.farthest.construction import spread_set
from mdpkit.solvers.maxsum import compiled_constructions, constructions
from mdpkit.solvers.maxsum.charges import charged_gains
from mdpkit.solvers.maxsum.descent import Descent
from mdpkit.solvers.maxsum.parts import PartWalk
from mdpkit.solvers.rules.growing import Pace

_MOST_DISTANCES = 1 << 22  # That adding computes among points without constraints.
_UNTIMED_DISTANCES = 1 << 17  # So little work ends before anyone could miss it.
_LEAST_SHORTLIST = 4  # In multiples of m.
_OUTLYING_SHARE = 0.25  # Of a shortlist. The rest is a random sample.
_SWAP_PAIRS = 4  # That the first swaps may look at, in multiples of n * m.
_FEWEST_SWAP_PAIRS = 1 << 17
_MOST_UNCOMPILED_ITEMS = 400  # So few take a millisecond or two without a kernel.
_MOST_REPAIR_MOVES = 5000
_MOST_PRICINGS = 6
_PRICING_PROGRESS = 0.005  # Of the objective: after a smaller gain, a search does more.

Construction = Callable[[Problem, Run], np.ndarray]


def first_set(problem: Problem, run: Run) -> np.ndarray:
    """Submit the constructions' sets or, failing those, any feasible set. Returns the run's best.

    Raises InfeasibleError if there is none, and BudgetSpent if the limit comes first.
    """
    submit_first_set(problem, run)
    return submit_any_set(problem, run)


def submit_first_set(problem: Problem, run: Run) -> None:
    """As `first_set`, with only a short repair, so it may find nothing. It counts no iterations."""
    attempt = submit_constructions(problem, run)
    if run.best is None and problem.rules:
        moves = min(problem.n * problem.m, _MOST_REPAIR_MOVES)
        run.offer(PartWalk(problem, attempt, run).repaired(moves))


def submit_any_set(problem: Problem, run: Run) -> np.ndarray:
    """Unless the run has a set, find one or show that there is none. Returns the run's best."""
    if run.best is None:
        from mdpkit.solvers.rules.feasibility import find_feasible_set

        if not run.offer(find_feasible_set(problem, run)):
            raise BudgetSpent
    assert run.best is not None
    return run.best


def submit_constructions(problem: Problem, run: Run) -> np.ndarray:
    """Submit each construction's set that keeps the rules. Returns adding's, kept or not."""
    problem = constructions.tabulated(problem)
    if not problem.rules:
        return _submit_unconstrained(problem, run)
    built = {}
    for construction in _constructions_under_rules(problem):
        built[construction] = selected = construction(problem, run)
        run.offer(selected)
        run.check()
    if not (problem.rules.is_quota.all() or problem.oracle.is_sparse):
        _submit_priced(problem, built[_added], run)
    return built[_added]


def looks_geometric(problem: Problem) -> bool:
    """Whether a sample is nearly of negative type, as distances between points are."""
    if problem.oracle.is_negative_type:
        return True
    sample = sample_positions(problem.n)
    block = problem.oracle.block(sample, sample)
    scale = abs(block).max()
    with blas_threads(1):  # Once woken, BLAS's threads spin for 0.1 s, on the search's cores.
        return bool(scale == 0 or concave_shift(block / scale) > -0.02)


def _constructions_under_rules(problem: Problem) -> list[Construction]:
    """The best bet comes first, in case the time runs out."""
    constructions: list[Construction] = [_added]
    if 2 * problem.m >= problem.n:
        constructions.insert(0, _peeled)
    elif problem.oracle.is_stored:  # Among points, all pairs would cost far more than adding.
        constructions.append(_peeled)
    if problem.rules.has_conflicts:
        return [spread_set, *constructions]
    return constructions if problem.oracle.is_sparse else [*constructions, spread_set]


def _submit_priced(problem: Problem, guide: np.ndarray, run: Run) -> None:
    """Add at a price, among a shortlist. Each set gives the prices for the next."""
    net_gains, charges = charged_gains(problem, guide, run)
    if not charges.any():
        return
    shortlist = np.union1d(guide, highest(net_gains, _shortlist_size(problem)))
    part = restrict(problem, NO_ITEMS, shortlist)
    for _ in range(_MOST_PRICINGS):
        pace = _pace(problem, problem.m, run)
        within = constructions.by_adding_at_a_price(part.problem, part.project(guide), run, pace)
        priced = part.lift(within)
        if not run.offer(priced):
            return
        if improvement(problem, guide, priced) <= _PRICING_PROGRESS * abs(run.objective):
            return
        guide = priced


def _submit_unconstrained(problem: Problem, run: Run) -> np.ndarray:
    if not problem.oracle.is_stored and problem.m**2 > _MOST_DISTANCES:
        return NO_ITEMS  # The relaxation then gets there sooner.
    if problem.oracle.is_sparse:  # The cuts do better than peeling and swaps.
        run.submit(added := _added(problem, run))
        return added
    if _shortlist_size(problem) < problem.n:
        run.submit(added := _added_from_shortlist(problem, run))
        return added
    if problem.oracle.is_stored and problem.n > _MOST_UNCOMPILED_ITEMS:
        return _submit_compiled(problem, run)
    run.submit(added := _added(problem, run))
    _submit_first_swaps(problem, run)
    if problem.oracle.is_stored and (_is_quick(problem, problem.n) or not run.should_stop()):
        with suppress(BudgetSpent):
            if run.submit(_peeled(problem, run)):
                _submit_first_swaps(problem, run)
    return added


def _submit_compiled(problem: Problem, run: Run) -> np.ndarray:
    """On geometric data a few swaps often reach the optimum. On other data a search is quicker."""

    def stop() -> bool:
        return run.seconds_left == 0

    pair = constructions.farthest_pair(problem, stop)
    run.submit(added := compiled_constructions.by_adding(problem, pair, stop))
    if not run.should_stop():
        run.submit(compiled_constructions.by_dropping(problem, stop))
    if not run.should_stop() and looks_geometric(problem):
        _submit_first_swaps(problem, run)
    return added


def _added(problem: Problem, run: Run) -> np.ndarray:
    if (problem.oracle.is_stored or problem.oracle.is_sparse) and not problem.rules:
        pair = constructions.farthest_pair(problem, lambda: run.seconds_left == 0)
    else:
        pair = constructions.far_pair(problem, UNLIMITED)
    return constructions.by_adding(problem, pair, UNLIMITED, _pace(problem, problem.m, run))


def _peeled(problem: Problem, run: Run) -> np.ndarray:
    pace = _pace(problem, problem.n, run)
    return constructions.by_dropping(problem, UNLIMITED, pace, lambda: not pace())


def _added_from_shortlist(problem: Problem, run: Run) -> np.ndarray:
    """Without constraints only: a shortlist knows nothing of them."""
    size = _shortlist_size(problem)
    best_cases = problem.scores + problem.oracle.diversity_shares(problem.m)
    outlying = highest(best_cases, int(_OUTLYING_SHARE * size))
    sample = run.rng.choice(problem.n, size - len(outlying), replace=False)
    part = restrict(problem, NO_ITEMS, np.union1d(outlying, sample))
    return part.lift(_added(constructions.tabulated(part.problem), run))


def _submit_first_swaps(problem: Problem, run: Run) -> None:
    assert run.best is not None
    is_quick = _is_quick(problem, _SWAP_PAIRS * problem.m)
    descent = Descent(problem, run.best, UNLIMITED if is_quick else run)
    try:
        for _ in descent.steepest(max(_SWAP_PAIRS * problem.n * problem.m, _FEWEST_SWAP_PAIRS)):
            pass
    finally:
        run.submit(descent.selected)


def _pace(problem: Problem, rows: int, run: Run) -> Pace:
    is_quick = _is_quick(problem, rows)
    return lambda: is_quick or run.seconds_left > 0


def _shortlist_size(problem: Problem) -> int:
    if problem.oracle.is_stored:
        return problem.n
    return max(_MOST_DISTANCES // problem.m, _LEAST_SHORTLIST * problem.m)


def _is_quick(problem: Problem, rows: int) -> bool:
    """Whether reading so many rows of distances need not heed the clock."""
    return problem.oracle.is_stored and rows * problem.n <= _UNTIMED_DISTANCES
