"""What every solver promises, checked against brute force."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import mdpkit
from mdpkit import registry
from mdpkit.mdplib import generate
from tests.oracles import BruteForce, awkward_problem

SOLVERS = [name for name in registry.SOLVERS if name not in ("milp-kuo", "milp-threshold")]
MODELS = [name for name in SOLVERS if name.startswith("milp") or name == "quadratic"]
EXACT = ["auto", "bnb", *MODELS]
SEARCHES = ["tabu", "obma", "anneal", "auto"]
every_solver = pytest.mark.parametrize("solver", SOLVERS)


@every_solver
def test_against_brute_force(solver, thorough):
    for seed in range(330 if thorough else 44):
        problem = awkward_problem(seed, largest=10)
        oracle = BruteForce(problem)
        # Without their heuristic, the exact solvers must find the optimum themselves.
        spec = f"{solver}:warm_start=false" if solver in EXACT[1:] else solver
        result = mdpkit.solve(problem, spec, max_iterations=20_000, seed=seed, initial=oracle.worst)
        oracle.check(result, 1e-6 if solver in MODELS else 1e-9)
        if solver in EXACT:
            assert (result.status, result.stop_reason) == ("optimal", "proof"), problem
        elif solver != "greedy":
            assert oracle.shortfall(result.selected) <= 1e-7, problem


@every_solver
def test_every_m(solver):
    distances = generate("som", 7, 2).distances
    for m in range(8):
        problem = mdpkit.Problem.from_distances(distances, m)
        result = mdpkit.solve(problem, solver, max_iterations=3000)
        assert len(result.selected) == m
        if m and solver != "greedy":
            assert BruteForce(problem).shortfall(result.selected) == 0


@every_solver
@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"max_iterations": 0}, {"max_iterations": 1}])
def test_the_smallest_limits_still_give_a_valid_answer(solver, limit):
    problem = generate("som", 14, 6)
    result = mdpkit.solve(problem, solver, **limit)
    BruteForce(problem).check(result, 1e-6)
    assert (result.bound is not None) == (solver in EXACT)
    assert result.iterations <= limit.get("max_iterations", np.inf)


@pytest.mark.parametrize("solver", sorted(set(SOLVERS) - {"greedy"}))
def test_a_time_limit_ends_a_hard_problem(solver):
    result = mdpkit.solve(generate("som", 120, 40), solver, time_limit=0.5)
    assert (result.status, result.stop_reason) == ("feasible", "time")
    assert solver not in EXACT or result.bound > result.objective


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize("solver", [*SEARCHES, "bnb"])
def test_a_seed_and_an_iteration_limit_fix_the_selection(solver, threads):
    problem, limit = generate("mdg-a", 400, 80), 50 if solver == "bnb" else 30_001
    spec = f"{solver}:moves=1000" if solver in ("tabu", "obma") else solver
    first, second = (
        mdpkit.solve(problem, spec, max_iterations=limit, seed=7, threads=threads) for _ in "ab"
    )
    assert first.selected.tolist() == second.selected.tolist()
    assert [point.objective for point in first.trace] == [point.objective for point in second.trace]
    assert (first.iterations, first.stop_reason) == (limit, "iterations")


@pytest.mark.parametrize("solver", SEARCHES)
def test_seeds_differ_and_leave_global_state_alone(solver):
    problem, state = generate("mdg-a", 400, 80), np.random.get_state()[1].copy()
    found = {
        tuple(mdpkit.solve(problem, solver, max_iterations=20, seed=s).selected) for s in range(3)
    }
    assert len(found) == 3
    assert (np.random.get_state()[1] == state).all()


@pytest.mark.parametrize("solver", SEARCHES)
def test_a_target_counts_the_included_items(solver):
    problem = mdpkit.Problem.from_distances(generate("som", 300, 2).distances, 40, include=range(9))
    goal = mdpkit.solve(problem, "greedy").objective
    result = mdpkit.solve(problem, solver, target=goal)
    assert result.stop_reason == "target"
    assert result.objective >= goal


INTERRUPTED = """
import sys, mdpkit
problem = mdpkit.mdplib.generate("som", 120, 40)
def announce(progress):
    if progress.seconds > 0.3:
        print("running", flush=True)
try:
    mdpkit.solve(problem, sys.argv[1], time_limit=600, threads=2, callback=announce)
except KeyboardInterrupt as interrupt:
    result = interrupt.result
    print(result.stop_reason, len(result.selected), result.objective == problem.objective(result.selected))
"""


@pytest.mark.parametrize("solver", sorted(set(SOLVERS) - {"greedy"}))
def test_ctrl_c_gives_the_best_so_far(solver):
    command = [sys.executable, "-c", INTERRUPTED, solver]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0].splitlines()[-1] == "interrupt 40 True"
        finally:
            process.kill()
