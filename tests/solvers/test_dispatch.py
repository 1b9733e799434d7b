"""A new objective joins through the dispatch table alone, and nothing takes it for the sum."""

import numpy as np
import pytest

import mdpkit
from mdpkit import InputError, Problem, Run
from mdpkit.mdplib import reference
from mdpkit.model.budget import Budget
from mdpkit.model.objectives import OBJECTIVES, MaxSum, Objective
from mdpkit.registry import SOLVERS
from mdpkit.solvers import dispatch
from mdpkit.solvers.choosing import as_solver
from tests.enumeration import Enumerating

LINE = [0, 1, 4, 9, 10]


class MinSum(Objective):
    name = "min-sum"

    def value(self, distances, scores, selected):
        return scores[selected].sum() - distances.pair_sum(selected)


def around_the_first(problem, run, form, swaps):
    run.submit(np.argsort(problem.distances[0])[: problem.m])


def by_enumeration(problem, run, warm_start):
    Enumerating().solve(problem, run)


@pytest.fixture(autouse=True)
def registered():
    dispatch.register(MinSum(), dispatch.Algorithms(greedy=around_the_first))
    yield
    del OBJECTIVES["min-sum"], dispatch.ALGORITHMS["min-sum"]


def test_its_construction_runs_and_claims_nothing():
    result = mdpkit.solve(Problem.from_points(LINE, 3, objective="min-sum"), "greedy")
    assert (result.selected.tolist(), result.objective) == ([0, 1, 2], -8)
    assert (result.status, result.bound) == ("feasible", None)


@pytest.mark.parametrize("solver", [name for name in SOLVERS if name != "greedy"])
def test_a_solver_without_an_algorithm_for_it_refuses(solver):
    problem = Problem.from_points(LINE, 3, objective="min-sum")
    with pytest.raises(InputError, match=f"{solver} cannot take .* objective; use greedy$"):
        mdpkit.solve(problem, solver)
    with pytest.raises(InputError, match="cannot take"):  # As another solver would call it.
        as_solver(solver).solve(problem, Run(problem, Budget()))


def test_without_any_algorithm_every_solver_refuses():
    dispatch.register(MinSum(), dispatch.Algorithms())
    with pytest.raises(InputError, match="no other can either"):
        mdpkit.solve(Problem.from_points(LINE, 3, objective="min-sum"))


@pytest.mark.parametrize("m", range(1, 6))
def test_an_exact_algorithm_gets_its_proof(m):
    dispatch.register(MinSum(), dispatch.Algorithms(bnb=by_enumeration))
    problem = Problem.from_points(LINE, m, objective="min-sum", scores=[0, 0, 3, 0, 1])
    result = mdpkit.solve(problem, "bnb")
    assert (result.status, result.objective) == ("optimal", [3, 0, -5, -27, -52][m - 1])


def test_what_knows_only_the_other_objectives_refuses_it(tmp_path):
    for decided in ("include", "exclude"):
        with pytest.raises(InputError, match="no method `restricted`"):
            mdpkit.solve(
                Problem.from_points(LINE, 3, objective="min-sum", **{decided: [0]}), "greedy"
            )
    problem = Problem.from_distances(mdpkit.load("MDG-a_1").distances, 50, objective="min-sum")
    assert reference(problem) is None
    with pytest.raises(InputError, match="another objective"):
        mdpkit.write(problem, tmp_path / "instance.txt")
    with pytest.raises(InputError, match="min-sum"):
        mdpkit.formulations.export(problem, tmp_path / "model.lp")


def test_an_objective_that_counts_unchosen_items_keeps_their_copies():
    class Median(MinSum):
        def value(self, distances, scores, selected):
            return -distances.block(selected, slice(None)).min(axis=0).sum()

    dispatch.register(Median(), dispatch.Algorithms(bnb=by_enumeration))
    problem = Problem.from_points([0] * 12 + [1] * 12 + [9, 9], 2, objective="min-sum")
    assert mdpkit.solve(problem, "bnb").objective == -12


@pytest.mark.parametrize(
    "objective",
    [
        MinSum,
        type("Negated", (MaxSum,), {"name": "negated"})(),
        type("Usurping", (MinSum,), {"name": "max-sum"})(),
    ],
)
def test_what_could_pass_for_a_built_in_objective_is_not_registered(objective):
    with pytest.raises(InputError, match="Objective"):
        dispatch.register(objective, dispatch.Algorithms())
