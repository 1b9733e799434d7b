"""A rehearsal is of use only if it calls its kernel with the types that a solve does."""

import numpy as np
import pytest
from numba import typeof

import mdpkit
from mdpkit import Problem, Quota
from mdpkit.mdplib import generate
from mdpkit.solvers.graphs.trees import branching, row_branching, tree
from mdpkit.solvers.maxsum.annealing import bifurcation
from mdpkit.solvers.maxsum.exact import depth_first

QUOTA = [Quota(np.arange(60) % 4, at_least=2)]


@pytest.mark.parametrize(
    ("rehearsal", "module", "name", "solver", "objective", "rules"),
    [
        (bifurcation.rehearse, bifurcation, "_advance", "anneal", "max-sum", []),
        (depth_first._rehearse, depth_first, "explore", "bnb", "max-sum", []),
        (depth_first._rehearse_with_rules, depth_first, "explore", "bnb", "max-sum", QUOTA),
        (tree.rehearse_cover_tree, branching, "explore", "bnb", "max-min", []),
        (tree.rehearse_row_tree, row_branching, "explore", "bnb", "max-min", QUOTA),
        (tree.rehearse_simple_tree, row_branching, "explore", "auto", "max-min", QUOTA),
    ],
)
def test_it_calls_what_a_solve_calls_first(
    rehearsal, module, name, solver, objective, rules, monkeypatch
):
    kernel = getattr(module, name)
    calls = []

    def watched(*arguments):
        calls.append(tuple(map(typeof, arguments)))
        return kernel(*arguments)

    monkeypatch.setattr(module, name, watched)
    distances = generate("mdg-b", 60, 2).distances
    problem = Problem.from_distances(distances, 10, objective=objective, constraints=rules)
    mdpkit.solve(problem, solver, max_iterations=20_000)
    by_the_solve = calls[0]
    calls.clear()
    rehearsal()
    assert calls == [by_the_solve]
