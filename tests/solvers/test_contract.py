"""What every solver promises, checked against brute force. A new solver joins by its registry line."""

import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest

import mdpkit
from mdpkit import InfeasibleError, InputError, NoSolutionError
from mdpkit.mdplib import generate
from mdpkit.registry import SOLVERS
from mdpkit.solvers.choosing import as_solver, supports
from tests.enumeration import Enumeration
from tests.oracles import BruteForce, awkward_problem
from tests.ugly_data import KINDS, ugly_problem

pytestmark = pytest.mark.filterwarnings("ignore::mdpkit.DataWarning")


def instance(family, n, m, objective="max-sum"):
    return mdpkit.Problem.from_distances(generate(family, n, m).distances, m, objective=objective)


def able_to_solve(objective):
    problem = instance("som", 5, 2, objective)
    return [name for name in SOLVERS if supports(as_solver(name), problem)]


SUM_SOLVERS = able_to_solve("max-sum")
CASES = [(name, each) for each in ("max-sum", "max-min") for name in able_to_solve(each)]
MODELS = [name for name in SOLVERS if name.startswith("milp") or name == "quadratic"]
HEURISTICS = ["greedy", "tabu", "obma", "anneal"]  # Any other is held to proving.
SEARCHES = ["tabu", "obma", "anneal", "auto"]
every_solver = pytest.mark.parametrize(("solver", "objective"), CASES)
every_long_solver = pytest.mark.parametrize(
    ("solver", "objective"), [case for case in CASES if case[0] != "greedy"]
)


def cold(solver):
    """Without their heuristic, the exact solvers must find the optimum themselves."""
    return f"{solver}:warm_start=false" if hasattr(as_solver(solver), "warm_start") else solver


def hard_problem(objective):
    return (
        instance("som", 120, 40)
        if objective == "max-sum"
        else instance("mdg-b", 450, 45, objective)
    )


@pytest.mark.parametrize("solver", SUM_SOLVERS)
def test_against_brute_force(solver, thorough):
    for seed in range(330 if thorough else 11 if solver in MODELS else 44):
        problem = awkward_problem(seed, largest=10)
        oracle = BruteForce(problem)
        options = {"max_iterations": 20_000, "seed": seed, "initial": oracle.worst}
        result = mdpkit.solve(problem, cold(solver), **options)
        oracle.check(result, solver)
        if solver not in HEURISTICS:
            assert (result.status, result.stop_reason) == ("optimal", "proof"), problem
        elif solver != "greedy":
            assert oracle.shortfall(result.selected) <= 1e-7, problem


@every_solver
@pytest.mark.parametrize("constrained", [False, True], ids=["plain", "constrained"])
def test_ugly_data_gets_no_false_claim(solver, objective, constrained, thorough):
    for seed in range(len(KINDS) * (15 if thorough else 1)):
        problem = ugly_problem(seed, objective, constrained, largest=9)
        oracle = Enumeration(problem)
        if not supports(as_solver(solver), problem):
            with pytest.raises(InputError, match=f"{solver} cannot take .*; use auto"):
                mdpkit.solve(problem, solver)
        elif oracle.sets:
            options = {"max_iterations": 5000, "seed": seed, "initial": oracle.sets[-1]}
            oracle.check(mdpkit.solve(problem, cold(solver), **options), solver)
        else:
            proves = solver not in HEURISTICS
            with pytest.raises(InfeasibleError if proves else (InfeasibleError, NoSolutionError)):
                mdpkit.solve(problem, solver, max_iterations=5000)


@every_solver
def test_every_m(solver, objective):
    distances = generate("som", 7, 2).distances
    for m in range(0 if objective == "max-sum" else 2, 8):
        problem = mdpkit.Problem.from_distances(distances, m, objective=objective)
        result = mdpkit.solve(problem, solver, max_iterations=3000)
        assert len(result.selected) == m
        if solver != "greedy":
            assert Enumeration(problem).shortfall(result.selected) == 0


@every_solver
@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"max_iterations": 0}, {"max_iterations": 1}])
def test_the_smallest_limits_still_give_a_valid_answer(solver, objective, limit):
    problem = instance("som", 12, 5, objective)
    result = mdpkit.solve(problem, solver, **limit)
    Enumeration(problem).check(result, solver)
    if objective == "max-sum" or solver not in HEURISTICS:
        assert (result.bound is not None) == (solver not in HEURISTICS)
    assert result.iterations <= limit.get("max_iterations", np.inf)


@every_long_solver
def test_a_time_limit_ends_a_hard_problem(solver, objective):
    readings = []
    result = mdpkit.solve(
        hard_problem(objective),
        solver,
        time_limit=0.4,
        callback=lambda now: readings.append(now.seconds),
    )
    assert (result.status, result.stop_reason) == ("feasible", "time")
    assert solver in HEURISTICS or result.bound > result.objective
    # A solver that went on would keep reporting. An outside solver gets a moment to hand in its set.
    assert sum(seconds > 0.4 for seconds in readings) <= (15 if solver in MODELS else 1)


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize(
    ("solver", "objective"), [case for case in CASES if case[0] in (*SEARCHES, "bnb")]
)
def test_a_seed_and_an_iteration_limit_fix_the_selection(solver, objective, threads):
    problem = instance("mdg-a" if objective == "max-sum" else "mdg-b", 400, 80, objective)
    limit = 50 if solver == "bnb" else 30_001
    spec = f"{solver}:moves=1000" if solver in ("tabu", "obma") else solver
    first, second = (
        mdpkit.solve(problem, spec, max_iterations=limit, seed=7, threads=threads) for _ in "ab"
    )
    assert first.selected.tolist() == second.selected.tolist()
    assert [point.objective for point in first.trace] == [point.objective for point in second.trace]
    assert (first.iterations, first.stop_reason) == (limit, "iterations")


def global_random_state():
    _, words, position, *_ = np.random.get_state()
    return words.tolist(), position


@pytest.mark.parametrize("solver", SEARCHES)
def test_seeds_differ_and_leave_global_state_alone(solver):
    problem = generate("mdg-a", 2000, 200)  # On an easier one, seeds may meet the same few sets.
    state = global_random_state()
    limit = 30_000 if solver == "auto" else 20  # Its first set is the greedy one for every seed.
    results = [mdpkit.solve(problem, solver, max_iterations=limit, seed=seed) for seed in range(3)]
    assert len({tuple(point.objective for point in result.trace) for result in results}) == 3
    assert global_random_state() == state


@pytest.mark.parametrize("solver", SEARCHES)
def test_a_target_counts_the_included_items(solver):
    problem = mdpkit.Problem.from_distances(generate("som", 300, 2).distances, 40, include=range(9))
    goal = mdpkit.solve(problem, "greedy").objective
    result = mdpkit.solve(problem, solver, target=goal)
    assert result.stop_reason == "target"
    assert result.objective >= goal


INTERRUPTED = """
import sys, mdpkit
from tests.solvers.test_contract import hard_problem

def announce(progress):
    if progress.seconds > 0.3 and not reported:
        reported.append(progress.objective)
        print("running", flush=True)

for line in sys.stdin:
    solver, objective = line.split()
    problem = hard_problem(objective)
    reported = []
    try:
        mdpkit.solve(problem, solver, time_limit=60, threads=2, callback=announce)
        print("ran to its limit", flush=True)
    except KeyboardInterrupt as interrupt:
        result = interrupt.result
        is_scored = result.objective == problem.objective(result.selected)
        is_best = result.objective >= reported[0]
        print(result.stop_reason, problem.is_feasible(result.selected), is_scored, is_best, flush=True)
"""


@pytest.fixture(scope="module")
def solving_process():
    """One process for all solvers, which also shows that a solve works after an interrupted one."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED], **pipes) as process:
        yield process
        with suppress(ProcessLookupError):
            process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
@every_long_solver
def test_ctrl_c_gives_the_best_so_far(solver, objective, solving_process):
    print(solver, objective, file=solving_process.stdin, flush=True)
    assert solving_process.stdout.readline() == "running\n"
    time.sleep(0.05)
    solving_process.send_signal(signal.SIGINT)
    assert solving_process.stdout.readline() == "interrupt True True True\n"
