"""A published max-min value goes to its own problem, and to no other."""

import csv
import tarfile
from dataclasses import replace

import pytest

import mdpkit
from mdpkit import Distinct, Problem, Total
from mdpkit.mdplib import catalogue, load, names, reference

TABLES = ["maxmin/geo_ran", "maxmin/tsplib", "maxmin/pmed", "constrained/cdp", "constrained/gdp"]
CDP = "GKD-b_11_n50_b02_m5"


def unpack(shared, archive, folder, wanted=None):
    with tarfile.open(shared / "dispersion" / f"{archive}.tar.xz") as packed:
        for member in packed:
            if wanted is None or wanted in member.name:
                packed.extract(member, folder, filter="data")
                if wanted is not None:
                    return


@pytest.mark.parametrize("table", TABLES)
def test_the_catalogue_holds_the_published_values(table, shared):
    text = (shared / "dispersion" / f"{table}.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(text.splitlines()):
        if row["instance"].startswith("GKD_d"):  # No copy of these files could be had.
            continue
        value, status, *_ = catalogue.find(row["instance"]).values[row.get("m", "any")]
        assert (value, status == "optimal") == (float(row["value"]), row["proved"] == "true")


@pytest.mark.parametrize(
    ("archive", "set_name", "name"),
    [
        ("maxmin/glover", "Glover", "Glover (n 10) 1"),
        ("maxmin/geo", "Geo", "Geo 100 1"),
        ("maxmin/ran", "Ran", "Ran 100 1"),
        ("maxmin/pmed", "pmed", "pmed29"),
        ("maxmin/tsplib", "TSPLIB", "ar9152"),
        ("constrained/cdp", "CDP", CDP),
        ("constrained/gdp", "GDP", None),
    ],
)
def test_real_files_are_recognised(
    archive, set_name, name, shared, thorough, tmp_path, monkeypatch
):
    if name is None and not thorough:
        pytest.skip("its files are large; use --thorough")
    unpack(shared, archive, tmp_path, None if thorough else f"{name}.")
    monkeypatch.setenv("MDPKIT_DATA", str(tmp_path))
    for each in names(set_name) if thorough else [name]:
        for m, (value, *_) in catalogue.find(each).values.items():
            problem = load(each, None if m == "any" else int(m), objective="max-min")
            assert reference(replace(problem, name="mine")).value == value


def test_a_value_needs_its_objective_metric_and_constraints(shared, tmp_path, monkeypatch):
    unpack(shared, "maxmin/geo", tmp_path, "Geo 100 1.")
    monkeypatch.setenv("MDPKIT_DATA", str(tmp_path))
    problem = load("geo_100_1", objective="max-min")
    known = reference(problem)
    assert (problem.m, known.value, known.status) == (10, 89.3701, "optimal")
    assert [known.is_reached_by(value) for value in (89.37004, 89.3699)] == [True, False]
    assert [known.is_beaten_by(value) for value in (89.37016, 89.3703)] == [False, True]
    assert reference(load("Geo 100 1")) is None
    assert reference(load("Geo 100 1", objective="max-min", constraints=[Distinct()])) is None
    assert (
        reference(Problem.from_points(problem.points, 10, "manhattan", objective="max-min")) is None
    )


def test_a_cdp_value_needs_its_limit(shared, tmp_path):
    unpack(shared, "constrained/cdp", tmp_path, f"{CDP}.")
    problem = mdpkit.read(next(tmp_path.rglob("*.txt")), objective="max-min")
    capacities = problem.constraints[0].values

    def known(*limits):
        totals = [Total(capacities, at_least=limit) for limit in limits]
        return reference(
            Problem.from_distances(problem.distances, None, objective="max-min", constraints=totals)
        )

    assert known(4198).value == 147.2
    assert known(4199) is None
    assert known(4198, 5000) is None


def test_a_sums_value_is_not_given_to_the_minimum():
    assert reference(load("MDG-a_1", objective="max-min")) is None
    assert reference(load("MDG-a_1", constraints=[Distinct()])) is None
    assert len(names()) == 405
