"""The team and k-cluster graphs are known by their edges."""

import tarfile

import pytest
from scipy import sparse

import mdpkit
from mdpkit import Problem
from mdpkit.distances.edges import Edges
from mdpkit.mdplib import load, names, reference
from tests.mdplib.test_catalogue import rows


@pytest.fixture
def graphs(shared, tmp_path, monkeypatch):
    for name in ("team_graphs", "kcluster"):
        with tarfile.open(shared / "sparse" / f"{name}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("MDPKIT_DATA", str(tmp_path))
    return {path.stem: path for path in tmp_path.rglob("*.qsc")}


def test_every_published_value_is_found(graphs, shared):
    teams = rows(shared / "sparse" / "team_values.csv")
    clusters = rows(shared / "sparse" / "kcluster_values.csv")
    assert (len(teams), len(clusters), len(names("team"))) == (70, len(names("k-cluster")), 14)
    for row in teams + clusters:
        name = row.get("graph") or row["instance"]
        known = reference(mdpkit.read(graphs[name], int(row["m"])))
        assert (known.instance, known.value) == (name, float(row.get("value") or row["reference"]))
        is_doubtful = row.get("note") and int(row["m"]) >= 400
        assert known.verified and known.status == ("doubtful" if is_doubtful else "best-known")


def test_a_graph_is_known_in_any_form_but_not_once_it_is_changed(graphs):
    graphs["IMDB_n1021"].rename(graphs["IMDB_n1021"].with_name("IMDB_n1021_m300.qsc"))
    assert load("imdb").m == 100
    distances = load("IMDB_n1021").distances.copy()
    for form in (distances, sparse.tril(distances)):
        assert reference(Problem.from_distances(form, 400)).value == 216.5296
    distances[3, 4] = distances[4, 3] = 11
    assert reference(Problem.from_distances(distances, 400, name="IMDB_n1021")) is None


def test_a_sparse_problem_may_be_a_matrix_of_the_catalogue_unless_it_is_thin(monkeypatch):
    thinnest = load("p3000_1")
    as_graph = Problem.from_distances(sparse.csr_array(thinnest.oracle.matrix()), thinnest.m)
    assert reference(as_graph).instance == "p3000_1"
    monkeypatch.setattr(Edges, "block", None)
    assert reference(Problem.from_distances(sparse.eye_array(5000, k=1), 2500)) is None
