"""Campaigns and solutions on sparse problems, and those from when such problems were matrices."""

import shlex
import shutil
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import mdpkit
from mdpkit import Distinct, InputError, Problem, Quota
from mdpkit.benchmark import compare
from mdpkit.benchmark.program import Command
from mdpkit.benchmark.solvers.scoring import scored_runs
from mdpkit.cli import main
from mdpkit.distances.edges import Edges
from tests.benchmark import stored
from tests.benchmark.contestants import FirstItems

SAMPLE = Path(__file__).parents[1] / "samples" / "graphs-2"


def club(**options):
    return Problem.from_graph(nx.karate_club_graph(), 4, "edge", **options)


def path_of(n, weight=1.0):
    return Problem.from_distances(sparse.diags_array(np.full(n - 1, weight), offsets=1), 3)


@pytest.mark.filterwarnings("ignore:this folder's runs on")
def test_a_campaign_that_holds_graphs_as_matrices_resumes(tmp_path):
    sources = {
        "qsc": SAMPLE / "teams.qsc",
        "orlib": mdpkit.read(SAMPLE / "program.sparse", 3),
        "club": club(),
        "apart": club(objective="max-min"),
        "included": club(include=[0, 33], constraints=[Distinct()]),
        "rules": club(constraints=[Quota([k % 2 for k in range(34)], at_least=2)]),
    }
    folder = shutil.copytree(SAMPLE / "campaign", tmp_path / "campaign")
    before = (folder / "runs.jsonl").read_text()
    compare(sources, "bnb", folder, max_iterations=2000)
    assert (folder / "runs.jsonl").read_text() == before
    for _ in range(2):
        runs = compare(sources | {"new": path_of(34)}, "bnb", folder, max_iterations=2000)
        assert len(runs) == 7
    with pytest.raises(InputError, match="other data"):
        compare({"club": club(weight=None)}, "bnb", folder, max_iterations=2000)


@pytest.mark.parametrize("name", ["teams.qsc", "program.sparse"])
def test_their_solutions_verify(name):
    with pytest.raises(SystemExit) as stop:
        main(["verify", str(SAMPLE / name), str((SAMPLE / name).with_suffix(".json"))])
    assert stop.value.code == 0


def test_a_large_graph_is_known_by_its_edges(tmp_path, monkeypatch):
    monkeypatch.setattr(Edges, "block", None)
    for _ in range(2):
        runs = compare({"path": path_of(200_000)}, FirstItems(), tmp_path, max_iterations=9)
        assert runs["objective"].tolist() == [2]
    with pytest.raises(InputError, match="other data"):
        compare({"path": path_of(200_000, 2.0)}, FirstItems(), tmp_path, max_iterations=9)


def test_a_program_gets_all_pairs_unless_it_asks_for_edges(tmp_path):
    def solved(problem, field):
        code = "import shutil, sys; shutil.copy(*sys.argv[1:]); print(0, 1, 2)"
        words = [sys.executable, "-c", code, field, str(tmp_path / "seen")]
        mdpkit.solve(problem, Command(shlex.join(words)))
        return (tmp_path / "seen").read_text()

    assert solved(path_of(4), "{instance}") == "4 3\n0 1 1\n0 2 0\n0 3 0\n1 2 1\n1 3 0\n2 3 1\n"
    assert solved(path_of(4), "{edges}") == "3\n4 5\n0 1 1\n1 2 1\n2 3 1\n0 0 0\n3 3 0\n"
    with pytest.raises(InputError, match=r"\{edges\} in place of"):
        solved(path_of(40_000), "{instance}")


@pytest.mark.parametrize(("status", "is_proved"), [("best-known", False), ("doubtful", True)])
def test_a_doubtful_value_refutes_no_proof(status, is_proved):
    known = {"a": {"value": 10.5, "status": status}}
    campaign = stored.solver_campaign([stored.proof("a", "exact", 10.0, 1.0)], known=known)
    assert scored_runs(campaign)["proved"].tolist() == [is_proved]
