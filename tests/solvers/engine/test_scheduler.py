"""Turns follow the shares, and no work is left running."""

from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdpkit import Problem, Run
from mdpkit.model.budget import Budget, BudgetSpent
from mdpkit.solvers.engine.scheduler import ALL, Activity, take_turns
from mdpkit.solvers.engine.threads import SearchPool
from mdpkit.solvers.engine.work import Step, as_long_as, finish, unpaused

MILLION = 1e6


def work(name, log, steps=None, outcome=None, operations=MILLION):
    try:
        for _ in islice(count(), steps):
            log.append(name)
            yield Step(operations)
        return outcome
    finally:
        log.append(name.upper())


def first_turns(number, *activities, **options):
    list(islice(take_turns(*activities, **options), number))


@given(
    st.lists(st.tuples(st.floats(0.1, 10), st.floats(MILLION, 9 * MILLION)), min_size=1, max_size=4)
)
def test_the_work_follows_the_shares_whatever_the_size_of_the_steps(settings):
    activities = [
        Activity(work("a", [], operations=size), lambda s=share: s) for share, size in settings
    ]
    first_turns(500, *activities)
    unit = sum(activity.spent for activity in activities) / sum(share for share, _ in settings)
    for activity, (share, _) in zip(activities, settings, strict=True):
        assert activity.spent == pytest.approx(share * unit, abs=len(activities) * 9 * MILLION)


def test_a_head_start_comes_first_and_earns_the_others_nothing():
    log = []
    first_turns(7, Activity(work("a", log)), Activity(work("b", log), head_start=3 * MILLION))
    assert "".join(log[:7]) == "bbbabab"


def test_an_activity_without_a_share_waits_until_the_others_have_ended():
    log = []
    idle = Activity(work("a", log, 1), lambda: 0)
    assert unpaused(
        take_turns(idle, Activity(work("b", log, 2)), Activity(work("c", log, 2), lambda: ALL))
    )
    assert "".join(log) == "ccCbbBaA"


def test_an_outcome_ends_all_the_work():
    log = []
    outcome, _ = unpaused(
        take_turns(Activity(work("a", log)), Activity(work("b", log, 1, outcome=0)))
    )
    assert (outcome, "".join(log)) == (0, "abaBA")


def test_a_clock_charges_the_time_that_a_step_took():
    log = []
    slow, quick = Activity(work("a", log)), Activity(work("b", log))
    first_turns(400, slow, quick, clock=lambda: 3 * log.count("a") + log.count("b"))
    assert (log.count("a"), log.count("b")) == (100, 300)


def test_work_is_given_up_once_its_condition_fails():
    log = []
    limited = as_long_as(lambda operations: operations < 2 * MILLION, work("a", log, 5, "done"))
    assert (unpaused(limited), "".join(log)) == ((None, 2 * MILLION), "aaA")


@pytest.mark.parametrize("threads", [1, 3])
def test_searches_on_threads_reach_the_run_in_order_and_within_its_limit(threads):
    run = Run(Problem.from_points(range(9), 2), Budget(max_iterations=25), threads=threads)

    def search(far_item, moves):
        yield Step.of_moves(moves, [0, far_item])

    def searches(pool):
        far_items = count(1)
        while True:
            while pool.has_room():
                pool.start(search(next(far_items), pool.allot(10)))
            yield from pool.oldest()

    with pytest.raises(BudgetSpent), SearchPool(run) as pool:
        finish(searches(pool), run)
    assert (run.iterations, [point.objective for point in run.trace]) == (25, [1, 2, 3])
