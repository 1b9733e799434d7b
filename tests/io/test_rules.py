"""Columns become constraints, and then are not coordinates."""

from itertools import combinations

import pytest

import mdpkit
from mdpkit import InputError, Separation
from tests.io.test_tables import saved

ROWS = [
    ("a", 0.0, "north", 0.1),
    ("b", 1.0, "north", 0.2),
    ("c", 1.0, "north", 0.4),
    ("d", 5.0, "south: coast", 0.1),
    ("e", 7.0, "south: coast", 0.7),
    ("f", 9.5, "west", 0.0),
]
TABLE = "name,x,Region,cost\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)


def count(rows, region):
    return sum(row[2].startswith(region) for row in rows)


def cost(rows):
    return round(sum(row[3] for row in rows), 9)


def nearest(rows):
    return min(abs(a[1] - b[1]) for a, b in combinations(rows, 2))


@pytest.mark.parametrize(
    ("options", "is_allowed"),
    [
        ({"min_per": {"region": 1}}, lambda rows: len({row[2] for row in rows}) == 3),
        ({"max_per": {"3:NORTH": 1}}, lambda rows: count(rows, "north") <= 1),
        ({"min_per": {"region:south: coast": 2}}, lambda rows: count(rows, "south") == 2),
        (
            {"max_per": {"region:north": 2, "region": 1}, "min_per": {"region:west": 1}},
            lambda rows: count(rows, "south") <= 1 and count(rows, "west") == 1,
        ),
        ({"max_total": {"cost": 0.3}}, lambda rows: cost(rows) <= 0.3),
        (
            {"min_total": {"last": 0.6}, "max_total": {"COST": 0.8}},
            lambda rows: 0.6 <= cost(rows) <= 0.8,
        ),
        ({"min_distance": 2}, lambda rows: nearest(rows) >= 2),
        ({"constraints": Separation(2)}, lambda rows: nearest(rows) >= 2),
        ({"distinct": True}, lambda rows: nearest(rows) > 0),
    ],
)
def test_the_feasible_sets_are_those_that_the_options_describe(options, is_allowed, tmp_path):
    problem = mdpkit.read(saved(tmp_path, TABLE), 3, id="name", columns=["x"], **options)
    sets = list(combinations(range(len(ROWS)), 3))
    expected = [chosen for chosen in sets if is_allowed([ROWS[k] for k in chosen])]
    assert 0 < len(expected) < len(sets)
    assert list(filter(problem.is_feasible, sets)) == expected


def test_a_rules_column_is_a_coordinate_only_if_it_is_named(tmp_path):
    path = saved(tmp_path, TABLE)
    rules = {"id": "name", "min_per": {"region": 1}, "max_total": {"cost": 1}}
    assert mdpkit.read(path, 3, **rules).points.shape == (6, 1)
    assert mdpkit.read(path, 3, columns=["x", "cost"], scale="none", **rules).points.shape == (6, 2)


def test_scores_take_their_weight(tmp_path):
    problem = mdpkit.read(saved(tmp_path, TABLE), 2, columns=["x"], scores="cost", score_weight=10)
    assert problem.objective([0, 4]) == pytest.approx(7 + 10 * 0.8)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLE, {"min_per": {"zone:north": 1}}, "no column 'zone'"),
        (TABLE, {"min_per": {"region:east": 1}}, "no group 'east'; its groups are north, south"),
        (TABLE, {"min_per": {"region": 1.5}}, "whole number"),
        (TABLE, {"min_per": ["region"]}, "must map columns to numbers"),
        (TABLE, {"max_total": {"region": 1}}, "line 2 .*a total needs numbers"),
        (TABLE, {"score_weight": 2}, "no scores to weigh"),
        (TABLE.replace("west", ""), {"max_per": {"region": 1}}, "line 7 .*group is missing"),
        (TABLE.replace("0.7", "?"), {"max_total": {"cost": 1}}, "line 6 .*'cost'.*missing"),
    ],
)
def test_bad_rules_name_their_cause(text, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mdpkit.read(saved(tmp_path, text), 3, columns=["x"], **options)


@pytest.mark.parametrize(
    ("group", "told", "count"),
    [
        ("North", {"letter_case": "fold"}, 2),
        ("North", {"letter_case": "keep"}, 3),
        ("NA", {"na": "name"}, 3),
    ],
)
def test_doubtful_groups_are_refused_until_told(group, told, count, tmp_path):
    path = saved(tmp_path, TABLE.replace("west", group))
    rule = {"columns": ["x"], "max_per": {"region": 2}}
    ((option, value),) = told.items()
    with pytest.raises(InputError, match=f"line 7 .*--{option.replace('_', '-')} {value}"):
        mdpkit.read(path, 3, **rule)
    assert len(mdpkit.read(path, 3, **rule, **told).usage([0, 1, 2])) == count
