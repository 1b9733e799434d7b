import tracemalloc

import networkx as nx
import numpy as np
import pytest

from mdpkit import InputError, Problem, solve
from mdpkit._support import memory
from mdpkit.mdplib import generate
from mdpkit.selection import BDIS

POINTS = np.random.default_rng(0).normal(size=(6000, 3))
MATRIX_BYTES = 8 * len(POINTS) ** 2


@pytest.fixture
def room(monkeypatch):
    return lambda size: monkeypatch.setattr(memory, "_available", lambda: size)


@pytest.mark.parametrize(
    ("available", "job"),
    [
        (1.1 * MATRIX_BYTES, lambda: solve(Problem.from_points(POINTS, 5), "obma", 1)),
        (1.1 * MATRIX_BYTES, lambda: Problem.from_points(POINTS, 5, metric="canberra")),
        (0.9 * MATRIX_BYTES, lambda: Problem.from_graph(nx.path_graph(len(POINTS)), 5)),
        (0.9 * MATRIX_BYTES, lambda: generate("som", len(POINTS), 5)),
        (0.9 * MATRIX_BYTES, lambda: solve(Problem.from_points(POINTS[:450], 5), "milp-star", 1)),
    ],
)
def test_a_job_past_the_memory_is_refused_before_it_allocates(room, available, job):
    room(available)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="GB is available"):
            job()
        assert tracemalloc.get_traced_memory()[1] < MATRIX_BYTES / 3
    finally:
        tracemalloc.stop()


def test_a_search_that_just_fits_runs(room):
    room(1.3 * MATRIX_BYTES)
    assert len(solve(Problem.from_points(POINTS, 5), "tabu", max_iterations=10).selected) == 5


def test_auto_needs_no_room_for_a_matrix(room):
    room(0)
    assert solve(Problem.from_points(POINTS, 5), "auto", 30).status == "optimal"


@pytest.mark.parametrize(
    ("metric", "step"),
    [("euclidean", "a search among"), ("mahalanobis", "metric on"), ("hamming", "metric on")],
)
def test_points_are_refused_where_they_fit_and_the_work_on_them_does_not(room, metric, step):
    points = np.full((1_000_000, 4), 2.0)
    room(3 * points.nbytes)
    with pytest.raises(InputError, match=f"{step} 1,000,000"):
        solve(Problem.from_points(points, 5, metric=metric))


def test_bdis_is_refused_past_the_memory(room):
    room(1e6)
    with pytest.raises(InputError, match="BDIS on 2,000,000 rows"):
        BDIS().fit(np.zeros((2_000_000, 2)), np.arange(2_000_000) % 2)


@pytest.mark.parametrize(
    ("membership", "job", "files"),
    [
        ("0::/slurm/job/step", "slurm/job", ["memory.max", "memory.current", "inactive_file"]),
        (
            "5:cpu:/other\n4:memory:/slurm/job/step",
            "memory/slurm/job",
            ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"],
        ),
    ],
)
def test_a_cap_on_an_enclosing_group_counts_its_other_processes(
    membership, job, files, tmp_path, monkeypatch
):
    limit, usage, file_cache = files
    (tmp_path / job / "step").mkdir(parents=True)
    (tmp_path / job / "step" / limit).write_text("max\n")
    (tmp_path / job / limit).write_text("1000\n")
    (tmp_path / job / usage).write_text("900\n")
    (tmp_path / job / "memory.stat").write_text(f"anon 850\n{file_cache} 50\n")
    (tmp_path / "own").write_text(membership)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    assert memory._available() == 150
