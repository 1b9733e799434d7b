"""Distances as users hold them, and attributes that are joined to them."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite
from scipy.spatial.distance import squareform

import mdpkit
from mdpkit import InputError
from tests.io.test_tables import saved
from tests.io.test_workbooks import workbook

NAMES = ["Ash", "St Ives", "Elm", "Oak"]
CONDENSED = [0.25, 0.5, 0.875, 0.375, 0.75, 0.125]
MATRIX = squareform(CONDENSED)
FRAME = pd.DataFrame(MATRIX, NAMES, NAMES)
LOWER = np.tri(4, dtype=bool)


def pairs(rows, header="from,to,km\n", ids=NAMES, values=MATRIX):
    return header + "".join(f"{ids[i]},{ids[j]},{values[i, j]}\n" for i, j in rows)


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def phylip(row_of, name="{:<10}"):
    return "    4\n" + lines([name.format(NAMES[k]), *row_of(k)] for k in range(4))


ALL_PAIRS = pairs(permutations(range(4), 2))
LABELLED = {
    "pairs in both directions": ALL_PAIRS,
    "pairs with remarks": ALL_PAIRS.replace("\n", ",seen\n"),
    "pairs in one": pairs(combinations(range(4), 2), "a,b,d\n"),
    "pairs with loops and no header": pairs(product(range(4), repeat=2), ""),
    "pairs with their value first": "km,origin,destination\n"
    + lines(((MATRIX[i, j], NAMES[i], NAMES[j]) for i, j in combinations(range(4), 2)), ","),
    "columns in another order": FRAME.iloc[:, ::-1].to_csv(),
    "an empty diagonal": FRAME.mask(MATRIX == 0).to_csv(),
    "dashes on the diagonal": FRAME.mask(MATRIX == 0).to_csv(na_rep="-"),
    "row names alone": FRAME.to_csv(header=False),
    "write.table": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "R's column names": FRAME.rename(columns={"St Ives": "St.Ives"}).to_csv(),
    "a lower triangle": FRAME.where(LOWER).to_csv(),
    "an upper triangle": FRAME.where(LOWER.T).to_csv(sep=";", decimal=","),
    "no diagonal": FRAME.mask(LOWER).to_csv(na_rep="NA"),
    "as R prints it": FRAME.mask(LOWER.T).iloc[1:, :-1].to_csv(sep="\t"),
    "a road atlas": lines(([*MATRIX[k, :k], NAMES[k]] for k in range(4)), ","),
    "zeros below": FRAME.mask(LOWER, 0).to_csv(),
    "phylip": phylip(lambda k: MATRIX[k]),
    "phylip, lower": phylip(lambda k: MATRIX[k, :k], "{}\t"),
    "phylip, upper": phylip(lambda k: MATRIX[k, k + 1 :]),
    "phylip, wrapped": phylip(lambda k: [*MATRIX[k, :2], "\n ", *MATRIX[k, 2:]]),
}
UNLABELLED = {
    "ragged": lines(MATRIX[k, : k + 1] for k in range(4)),
    "ragged, no diagonal": lines(MATRIX[k, :k] for k in range(1, 4)),
    "ragged, upper": "4\n" + lines((MATRIX[k, k + 1 :] for k in range(3)), ","),
}


@pytest.mark.parametrize("form", LABELLED | UNLABELLED)
def test_forms_of_one_matrix(form, tmp_path):
    problem = mdpkit.read(saved(tmp_path, (LABELLED | UNLABELLED)[form]), 2)
    assert problem.distances.tolist() == MATRIX.tolist()
    assert problem.labels == (tuple(NAMES) if form in LABELLED else None)


def test_other_formats(tmp_path):
    mmwrite(tmp_path / "sparse.mtx", sparse.coo_array(MATRIX))
    mmwrite(tmp_path / "dense.mtx", MATRIX)
    workbook(
        tmp_path / "half.xlsx", D=[[None, *NAMES], *([NAMES[k], *MATRIX[k, :k]] for k in range(4))]
    )
    pd.read_csv(saved(tmp_path, ALL_PAIRS)).to_parquet(tmp_path / "pairs.parquet")
    for path in tmp_path.iterdir():
        assert mdpkit.read(path, 2).distances.tolist() == MATRIX.tolist()


@pytest.mark.parametrize("ids", [[101, 205, 307, 44], [1, 2, 3, 4]])
@pytest.mark.parametrize("edge", ["header", "index"])
def test_numbers_as_labels_on_one_edge(ids, edge, tmp_path):
    text = pd.DataFrame(8 * MATRIX, ids, ids).astype(int).to_csv(**{edge: False})
    problem = mdpkit.read(saved(tmp_path, text), 2)
    assert (problem.distances.tolist(), problem.labels) == (
        (8 * MATRIX).tolist(),
        tuple(map(str, ids)),
    )


def test_a_frames_columns_may_be_in_another_order():
    assert (mdpkit.Problem.from_distances(FRAME.iloc[:, ::-1], 2).distances == MATRIX).all()


@pytest.mark.parametrize("form", ["phylip", "a lower triangle", "pairs in both directions"])
@pytest.mark.parametrize("rule", [{"max_total": {"cost": 1}}, {"scores": "cost"}])
def test_rules_without_their_attributes_are_refused(form, rule, tmp_path):
    with pytest.raises(InputError, match="join some with --attributes"):
        mdpkit.read(saved(tmp_path, LABELLED[form]), 2, **rule)


def test_points_are_joined_by_a_column_that_is_not_measured(tmp_path):
    (sites := tmp_path / "sites.csv").write_text(SITES)
    path = saved(tmp_path, "town,x,y\n" + lines(([name, 1, 2] for name in NAMES), ","))
    problem = mdpkit.read(path, 2, columns=["x", "y"], attributes=sites, scores="cost")
    assert problem.scores.tolist() == [1, 2, 3, 4]


def test_similarities_in_chosen_columns(tmp_path):
    path = saved(tmp_path, (1 - FRAME).assign(cost=5).to_csv())
    assert (mdpkit.read(path, 2, columns=["2-5"], similarity=True).distances == MATRIX).all()


def test_attributes_rows_are_written_by_id_and_never_overwritten(tmp_path):
    (sites := tmp_path / "sites.csv").write_text(SITES)
    options = {"id": "site", "attributes": sites, "format": "pairs", "letter_case": "fold"}
    mdpkit.write_rows(sites, ["ELM"], tmp_path / "rows.csv", **options)
    assert (tmp_path / "rows.csv").read_text() == "cost,site,region\n3,Elm,south\n"
    with pytest.raises(InputError, match="choose rows by id"):
        mdpkit.write_rows(sites, [2], tmp_path / "rows.csv", **options)
    with pytest.raises(InputError, match="is the input"):
        mdpkit.write_rows(tmp_path / "rows.csv", [0], sites, attributes=sites)


@pytest.mark.parametrize(
    "text", ["name,rank\nA,3\nB,1\nC,4\nD,2\n", "name,rank,order\nA,3,3\nB,1,1\nC,4,4\nD,2,2\n"]
)
def test_attributes_are_not_joined_on_a_rank(text, tmp_path):
    (sites := tmp_path / "sites.csv").write_text(text)
    path = saved(tmp_path, pairs(combinations(range(4), 2), ids=[1, 2, 3, 4]))
    with pytest.raises(InputError, match="only 'rank' holds the items' ids"):
        mdpkit.read(path, 2, attributes=sites)


def test_attributes_are_not_joined_on_a_count_of_their_rows(tmp_path):
    (sites := tmp_path / "sites.csv").write_text("No,zone,cost\n1,4,40\n2,2,20\n3,1,10\n4,3,30\n")
    path = saved(tmp_path, pairs(combinations(range(4), 2), ids=[1, 2, 3, 4]))
    with pytest.raises(InputError, match="the ids may be in No or zone"):
        mdpkit.read(path, 2, attributes=sites)
    sites.write_text(",id,cost\n0,4,40\n1,2,20\n2,1,10\n3,3,30\n")
    problem = mdpkit.read(saved(tmp_path, lines(MATRIX)), 2, attributes=sites, scores="cost")
    assert problem.scores.tolist() == [10, 20, 30, 40]


@pytest.mark.parametrize("form", ["pairs in both directions", "a lower triangle", "phylip"])
def test_a_decimal_comma_may_be_for_the_attributes_alone(form, tmp_path):
    costs = "site;cost\nAsh;2.400\nSt Ives;1.100\nElm;1.500\nOak;2.900\n"
    (sites := tmp_path / "sites.csv").write_text(costs)
    path = saved(tmp_path, LABELLED[form])
    with pytest.raises(InputError, match="--decimal , for thousands"):
        mdpkit.read(path, 2, attributes=sites, scores="cost")
    problem = mdpkit.read(path, 2, attributes=sites, scores="cost", decimal=",")
    assert problem.distances.tolist() == MATRIX.tolist()
    assert problem.scores.tolist() == [2400, 1100, 1500, 2900]


def test_pairs_as_numpy_saves_them(tmp_path):
    np.savetxt(tmp_path / "a.txt", [(i, j, MATRIX[i, j]) for i, j in combinations(range(4), 2)])
    problem = mdpkit.read(tmp_path / "a.txt", 2)
    assert (problem.distances.tolist(), problem.labels) == (MATRIX.tolist(), tuple("0123"))


def test_random_points_with_whole_coordinates_are_not_edges(tmp_path):
    for seed in range(20):
        points = np.random.default_rng(seed).integers(0, 100, (100, 2))
        assert mdpkit.read(saved(tmp_path, lines(points)), 2).points.tolist() == points.tolist()


def test_whole_number_ids_are_sorted_and_are_not_positions(tmp_path):
    text = pairs(list(combinations(range(4), 2))[::-1], "", ids=[3, 20, 100, 101])
    problem = mdpkit.read(saved(tmp_path, text), 2, include=[3])
    assert (problem.distances.tolist(), problem.include.tolist()) == (MATRIX.tolist(), [0])


UPHILL = MATRIX + np.triu(np.ones((4, 4)), 1)
GAPPED = np.where(MATRIX == 0.875, 0, MATRIX)
NUMBERED = "pickup,dropoff,fare,km\n" + lines(
    ((i + 1, j + 1, 9, MATRIX[i, j]) for i, j in permutations(range(4), 2)), ","
)
TWO_VALUES = "from,to,fare,km\n" + ALL_PAIRS.partition("\n")[2].replace(",0.", ",9,0.")


@pytest.mark.parametrize(
    ("text", "message", "options", "expected"),
    [
        (lines(UPHILL), "--symmetrise mean, min or max", {"symmetrise": "min"}, MATRIX),
        (lines(UPHILL), "--symmetrise", {"symmetrise": "MAX"}, MATRIX + (MATRIX > 0)),
        (
            pairs(permutations(range(4), 2), values=UPHILL),
            "line 5 .*from 'St Ives' to 'Ash' is asymmetric, with 0.25 for 1.25 in line 2",
            {"symmetrise": "mean"},
            MATRIX + (MATRIX > 0) / 2,
        ),
        ((1 - FRAME).to_csv(), "--similarity", {"similarity": True}, MATRIX),
        ((1 - FRAME).where(LOWER).to_csv(), "--similarity", {"similarity": True}, MATRIX),
        (ALL_PAIRS.replace("km", "similarity"), "--no-similarity", {"similarity": False}, MATRIX),
        (
            pairs(np.argwhere(GAPPED)),
            "'Ash' and 'Oak'.*--format edges",
            {"format": "edges"},
            GAPPED,
        ),
        (
            pairs(np.argwhere(np.triu(GAPPED)), "", range(4)),
            "--format edges.*--format points",
            {"format": "edges"},
            GAPPED,
        ),
        (
            "# FromNodeId\tToNodeId\n" + lines(np.argwhere(GAPPED), "\t"),
            "no values.*--format edges",
            {"format": "edges"},
            1.0 * (GAPPED > 0),
        ),
        (TWO_VALUES, "values in fare, km", {"columns": ["km"]}, MATRIX),
        (TWO_VALUES, "choose one with --columns", {"columns": ["from", "to", "km"]}, MATRIX),
        (NUMBERED, "values in fare, km", {"columns": ["pickup", "dropoff", "km"]}, MATRIX),
        (lines(zip(CONDENSED)), "pdist.*--format matrix", {"format": "matrix"}, MATRIX),
    ],
)
def test_a_refusal_names_the_option_that_works(text, message, options, expected, tmp_path):
    path = saved(tmp_path, text)
    with pytest.raises(InputError, match=message) as refusal:
        mdpkit.read(path, 2)
    if "symmetrise" in options or "similarity" in options:
        assert "points" not in str(refusal.value)
    assert mdpkit.read(path, 2, **options).distances.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ALL_PAIRS + "Ash,Elm,7\n", {}, "line 14 .*'Ash' to 'Elm' is listed again.* line 3"),
        (ALL_PAIRS.replace("0.875", ""), {}, "line 4 .*missing"),
        (ALL_PAIRS.replace("\nOak", "\noak", 1), {"format": "pairs"}, "--letter-case fold"),
        (pairs([(0, 1), (1, 2)]), {"format": "pairs"}, "no row for 'Ash' and 'Elm'"),
        ((100 - 100 * FRAME).to_csv(), {"similarity": True}, "at most 1"),
        (ALL_PAIRS.replace("0.875", "-1"), {}, "line 4 .*negative"),
        (ALL_PAIRS.replace("0.", "0:"), {}, "line 2 .*must be a number"),
        ("100\n88 100\n75 53 100\n69 42 34 100\n", {}, "diagonal is all 100"),
        ("4\n1\n2 12\n3 25 47\n4 31 58 66\n", {}, "--format phylip"),
        (LABELLED["phylip"].rpartition("Oak")[0], {}, "truncated"),
        (LABELLED["phylip"].replace(" 0.75 0.125", " 0.75"), {}, "line 5 has 3 distances"),
        (",A,B,C,All\nA,0,1,2,3\nB,1,0,4,5\nC,2,4,0,6\nAll,3,5,6,14\n", {}, "line 5 holds totals"),
        (FRAME.mask(LOWER.T).iloc[:, ::-1].to_csv(), {}, "in the order of its rows"),
        (FRAME.iloc[:, :3].to_csv(), {}, "only 3 of 4 columns"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n", {}, "Matrix Market"),
    ],
)
def test_damage_is_named(text, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mdpkit.read(saved(tmp_path, text), 2, **options)


@pytest.mark.parametrize("header", ["", "x,y,z\n", "a,b,height\n"])
def test_heights_on_a_grid_are_points(header, tmp_path):
    text = header + lines(((i, j, 2.5 + i * j) for i, j in product(range(4), repeat=2)), ",")
    assert mdpkit.read(saved(tmp_path, text), 2).n == 16


def test_a_ten_on_the_diagonal_is_no_similarity(tmp_path):
    text = lines((i, j, 10 if i == j else i + j) for i, j in product(range(4), repeat=2))
    assert mdpkit.read(saved(tmp_path, "a b c\n" + text), 2).n == 16


SITES = "cost,site,region\n4,Oak,south\n1,Ash,north\n3,Elm,south\n2,St Ives,north\n"


@pytest.mark.parametrize("text", [ALL_PAIRS, LABELLED["phylip"], FRAME.to_csv(index=False)])
def test_attributes_are_joined_by_id(text, tmp_path):
    (sites := tmp_path / "sites.csv").write_text(SITES)
    rules = {"scores": "cost", "max_per": {"region": 1}, "max_total": {"cost": 4}}
    problem = mdpkit.read(saved(tmp_path, text), 2, attributes=sites, **rules)
    assert (problem.labels, problem.scores.tolist()) == (tuple(NAMES), [1, 2, 3, 4])
    assert list(filter(problem.is_feasible, combinations(range(4), 2))) == [(0, 2)]


def test_attributes_of_items_without_ids_go_by_number_or_else_in_order(tmp_path):
    path = saved(tmp_path, lines(MATRIX))
    for ids, scores in (("3142", [2, 4, 1, 3]), ("wxyz", [1, 2, 3, 4])):
        book = workbook(
            tmp_path / "a.xlsx", Costs=[["cost", "id"], *zip(range(1, 5), ids, strict=True)]
        )
        assert (
            mdpkit.read(path, 2, attributes=f"{book}:Costs", scores="cost").scores.tolist()
            == scores
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SITES.replace("4,Oak,south\n", ""), "sites.csv: it has no row for 'Oak'"),
        (SITES + "5,Fir,south\n", "no distances for 'Fir'"),
        (SITES + "5,Elm,south\n", "'Elm' stands 2 times"),
        (SITES.replace("Oak", "OAK"), "--letter-case fold"),
        ("site,cost\nA,1\nB,2\n", "no column holds the items' ids"),
    ],
)
def test_an_id_on_one_side_only_is_named(text, message, tmp_path):
    (sites := tmp_path / "sites.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        mdpkit.read(saved(tmp_path, ALL_PAIRS), 2, attributes=sites)


def test_pairs_are_not_written_as_items(tmp_path):
    with pytest.raises(InputError, match="pairs, not items"):
        mdpkit.write_rows(saved(tmp_path, ALL_PAIRS), [0, 1], tmp_path / "rows.csv")
