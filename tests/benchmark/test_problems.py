"""Campaigns on every objective, constraint and kind of data."""

import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mdpkit
from mdpkit import Distinct, InputError, Problem, Quota, Separation, Total
from mdpkit.benchmark import Command, compare, program
from mdpkit.benchmark.campaign import naming, store
from mdpkit.benchmark.solvers.identity import problem_identity
from tests.benchmark.contestants import Enumerates, FindsNothing, FirstItems

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(12, 3)).astype(np.float32)
BITS = RNG.integers(0, 2, (12, 9)).astype(np.uint8)
BITS[:, 0] = 1
GROUPS = list("aabbcc" * 2)


def test_every_difference_between_problems_changes_the_identity():
    def on_points(m=4, **options):
        return Problem.from_points(POINTS, m, **options)

    def changed(table):
        copy = table.copy()
        copy[-1, -1] = 1 - copy[-1, -1]
        return copy

    costs = np.arange(12.0)
    constraints = [
        *(Quota(GROUPS, at_least=1), Quota(GROUPS, at_most=2), Quota(sorted(GROUPS), at_least=1)),
        *(Total(costs, at_most=20), Total(costs, at_most=21), Total(costs[::-1], at_most=20)),
        *(Separation(0.5), Separation(0.6), Distinct()),
    ]
    problems = [on_points(), on_points(objective="max-min")]
    problems += [on_points(constraints=[each]) for each in constraints]
    problems += [on_points(scores=costs, score_weight=weight) for weight in (1, 2)]
    problems += [
        on_points(m, objective="max-min", constraints=[Total(costs, at_least=9)]) for m in (4, None)
    ]
    for bits in (BITS, changed(BITS)):
        table = pd.DataFrame({"group": GROUPS, "bit": bits[:, -1]})
        problems += [
            Problem.from_points(sparse.csr_array(bits), 4, "cosine"),
            Problem.from_points(sparse.csr_array(bits), 4, "euclidean"),
            Problem.from_points(np.packbits(bits, axis=1), 4, "hamming", packed_bits=True),
            Problem.from_points(np.packbits(bits, axis=1), 4, "jaccard", packed_bits=True),
            Problem.from_points(3 * bits, 4, "tanimoto"),
            Problem.from_points(bits[:, -2:], 4, "haversine"),
            Problem.from_points(table, 4, "gower"),
        ]
    assert len({problem_identity(each, {}) for each in problems}) == len(problems)
    stored_otherwise = Problem.from_points(sparse.coo_matrix(changed(BITS) * 1.0), 4, "cosine")
    assert problem_identity(stored_otherwise, {}) == problem_identity(problems[-7], {})


def test_runs_end_infeasible_without_a_set_or_refused(tmp_path):
    def on_a_line(*constraints):
        return Problem.from_points([0, 1, 2, 3, 9], 3, objective="max-min", constraints=constraints)

    problems = {
        "free": on_a_line(Total([5, 1, 1, 1, 1], at_most=3)),
        "none": on_a_line(Separation(4)),
    }
    solvers = {"exact": Enumerates(), "plain": FirstItems(), "idle": FindsNothing()}
    runs = compare(problems, solvers, tmp_path).set_index(["instance", "solver"])
    assert runs["status"].unstack()[["exact", "plain"]].to_numpy().tolist() == [
        ["optimal", "refused"],
        ["infeasible", "refused"],
    ]
    assert runs["status"]["none", "idle"] == "no-solution"
    assert (runs["selected"]["free", "exact"], runs["objective"]["free", "exact"]) == ([1, 3, 4], 2)
    assert "cannot take" in runs["error"]["free", "plain"]
    with pytest.raises(InputError, match="objective or constraint"):
        compare({"free": on_a_line()}, solvers, tmp_path)


def test_an_instance_belongs_to_its_set_under_another_objective(tmp_path):
    compare("MDG-a_1", "greedy", tmp_path, read_options={"objective": "max-min"})
    members = json.loads((tmp_path / "campaign.json").read_text(encoding="utf-8"))["members"]
    (instance,) = members["instances"].values()
    assert (instance["set"], instance["reference"]) == ("MDG-a", None)


def test_lists_of_m_and_of_parameters(tmp_path):
    np.save(file := tmp_path / "p.npy", POINTS)
    solver = "first=tests.benchmark.contestants.FirstItems:pause=0|0.001"
    compare(file, solver, tmp_path / "out", m=3)
    runs = compare(file, solver, tmp_path / "out", m=[3, 5])
    assert runs["instance"].tolist() == ["p", "p", "p m=5", "p m=5"]
    assert runs["solver"].tolist() == ["first:pause=0", "first:pause=0.001"] * 2
    assert runs["selected"].map(len).tolist() == [3, 3, 5, 5]
    assert compare(file, solver, tmp_path / "out", m=5).equals(runs)
    specs = ["a:x=1|2,y=3", "b:x='1|2'", "command:sh -c a|b", "c=command1:a x=1|2"]
    assert list(naming.named("solver", specs, str).values()) == [
        *("a:x=1,y=3", "a:x=2,y=3", "b:x='1|2'", "command:sh -c a|b", "command1:a x=1|2")
    ]


def test_a_program_is_told_the_whole_problem_or_is_refused(tmp_path):
    code = "import shutil, sys; shutil.copy(*sys.argv[1:3]); print(sys.argv[3:]); print(0, 2, 3)"
    template = shlex.join([sys.executable, "-c", code, "{constraints}", str(tmp_path / "seen")])
    constraints = [Total([1, 0, 2, 3], at_least=6, name="load"), Separation(2)]
    problem = Problem.from_points([0, 1, 4, 9], None, objective="max-min", constraints=constraints)
    assert not Command(template).supports(problem)
    assert mdpkit.solve(problem, Command(template + " {objective}")).objective == 4
    row = {"name": "load", "items": [0, 2, 3], "weights": [1, 2, 3], "at_most": None}
    seen = json.loads((tmp_path / "seen").read_text())
    assert seen["rows"] == [row | {"at_least": pytest.approx(6)}]
    assert (seen["sizes"], seen["distinct"]) == ([3, 4], False)
    assert seen["separation"] == problem.rules.separation == pytest.approx(2)

    scored = Problem.from_points([0, 1, 4, 9, 20], 4, include=[4])
    assert not Command(template).supports(scored)
    mdpkit.solve(scored, Command(template.replace("constraints", "scores")))
    assert np.loadtxt(tmp_path / "seen").tolist() == [20, 19, 16, 11]


def test_a_windows_path_keeps_its_backslashes(monkeypatch):
    line = r'C:\tools\mdp.exe "C:\my files\a#1.txt" {m}'
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert program.split_command(line) == [r"C:\tools\mdp.exe", r"C:\my files\a#1.txt", "{m}"]
        patch.setattr(sys, "platform", "linux")
        assert program.split_command(r"./my\ program #1") == ["./my program", "#1"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_one_message_and_loses_no_run(tmp_path):
    import resource

    problem = {"p": Problem.from_points(POINTS, 4)}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(stage, done, total):
        if done == 3:
            size = (tmp_path / "runs.jsonl").stat().st_size
            resource.setrlimit(resource.RLIMIT_FSIZE, (size + 20, limits[1]))

    try:
        with pytest.raises(InputError, match=r"cannot write to .*runs.jsonl: File too large"):
            compare(problem, FirstItems(), tmp_path, seeds=4, progress=fill_the_disk)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert compare(problem, FirstItems(), tmp_path, seeds=3)["seed"].tolist() == [0, 1, 2]
    assert (tmp_path / "runs.jsonl").read_text().endswith("\n")


def test_a_file_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "runs.jsonl").mkdir()  # Unlike a read-only file, this also stops the superuser.
    with pytest.raises(InputError, match=r"cannot write to .*runs.jsonl"):
        store.prepare_to_append(tmp_path)
