"""What the reader decides for the user, and what it refuses until it is told."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mdpkit
from mdpkit import InputError
from mdpkit.io.tables import records
from tests.io.test_tables import saved

RNG = np.random.default_rng(0)
NAMES = st.text("ab Zé,;|\t\n\"'#=", max_size=8).map(lambda text: f"{text}n".strip())
NUMBERS = st.floats(-1e12, 1e12) | st.integers(-999, 9999).map(float)


@st.composite
def saved_tables(draw):
    """The text of a table in some dialect, its rows as typed, its ids and its numbers."""
    separator = draw(st.sampled_from(",;\t| "))
    decimal = draw(st.sampled_from(".,"))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    names = draw(st.lists(NAMES, min_size=4, max_size=9))
    ids = [f"{name}{k}" for k, name in enumerate(names)]
    if separator == " ":  # There, a tab separates too, and text must be quoted.
        ids = [each.replace("\t", "_") for each in ids]
        quoting = csv.QUOTE_ALL if set("".join(ids)) & set(",;|") else quoting
    numbers = [[0.25, 7.0], *(draw(st.tuples(NUMBERS, NUMBERS)) for _ in ids[1:])]
    order = draw(st.permutations(range(3)))

    def typed(cells):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending)
        writer.writerow([cells[k] for k in order])
        return text.getvalue()

    lines = [typed(["name", "x", "y"])]
    for name, row in zip(ids, numbers, strict=True):
        lines.append(typed([name, *(repr(value).replace(".", decimal) for value in row)]))
    title = draw(st.sampled_from(["", f"Survey{ending}", f"# made today{ending}{ending}"]))
    gap = draw(st.sampled_from(["", ending]))
    return title + gap.join(lines), lines, ids, list(map(list, numbers))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(saved_tables(), st.sampled_from(["utf-8", "utf-16", "cp1252"]), st.randoms())
def test_every_row_id_and_number_is_read_and_written_back(table, encoding, random):
    text, lines, ids, numbers = table
    chosen = random.sample(range(len(ids)), 2)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.txt"), Path(folder, "out.txt")
        source.write_bytes(text.encode(encoding))
        problem = mdpkit.read(
            source, 2, id="name", columns=["x", "y"], scale="none", encoding=encoding
        )
        mdpkit.write_rows(source, chosen, target, encoding=encoding)
        written = target.read_bytes().decode(encoding)
    assert (list(problem.labels), problem.points.tolist()) == (ids, numbers)
    assert written == lines[0] + "".join(lines[1 + row] for row in chosen)


@pytest.mark.parametrize("separator", "\t;")
@pytest.mark.parametrize("later", ["Bel", 'Pod"ezd', 'pipe 5"'])
def test_a_stray_quote_swallows_no_row(separator, later, tmp_path):
    names = ["Alt", '"Aster', "Ost", later, "Zed"]
    rows = [separator.join([name, f"{k}.5", str(k * k)]) for k, name in enumerate(names)]
    problem = mdpkit.read(saved(tmp_path, "\n".join(rows)), 2, id="1", scale="none")
    assert (list(problem.labels), problem.points[:, 1].tolist()) == (names, [0, 1, 4, 9, 16])


BODY = "1.5,2,3\n4,5,6\n7,8,9.5\n2,2,2\n"
NAMED_BODY = "".join(f"s{k},{row}\n" for k, row in enumerate(BODY.split()))


@pytest.mark.parametrize(
    ("text", "options", "n"),
    [
        ("town,2019,2020,2021\n" + NAMED_BODY, {}, 4),
        ("Country,2019,2020\nFrance,1500,2100\nSpain,2500,1900\nPeru,900,700\n", {}, 3),
        ("gene,0,6,24\nTP53,1,9,4\nMYC,7,2,30\n", {}, 2),
        ("site 1,0,6,24\nsite 2,1,9,4\nsite 3,7,2,30\nsite 4,1,2,3\n", {}, 4),
        ("Kansas City,39.1,-94.5\nBoston,42.3,-71.1\nDenver,39.7,-105\n", {}, 3),
        ("n,size\n" + "".join(f"{2**k},{3 * 2**k}\n" for k in range(12)), {}, 12),
        ("s0,0,1\ns1,0,1\ns2,1,1\n", {}, 3),
        ("name,height,weight,age\nA,170,60,31\nB,180,82,45\nC,165,71,28\n", {}, 3),
        ("name;day\nA;May 1, 2020\nB;May 13, 2020\nC;June 1, 2020\n", {"metric": "gower"}, 3),
        (",x,y\n0,3,3\n1,3,5\n2,4,9\n3,4,7\n4,3,5\n", {}, 5),
        ("x y\n7 1.5 2\n3 3 7\n12 9 1\n", {}, 3),
        (",0,1,2\n" + NAMED_BODY, {}, 4),
        ("s,3,1,2\n" + NAMED_BODY, {}, 5),
        ("1,2,3\n4,5,6\n7,8,9\n10,11,12\n", {}, 4),
        ("sample,1100,1102,1104,1106,1108\na,1,5,2,4,3\nb,2,2,7,1,1\nc,3,1,4,1,5\n", {}, 3),
        ('"x" "y"\n"1" 0.5 2\n"2" 3 4\n"3" 9 1\n"4" 2 2\n', {}, 4),
        ("# x y\n0.5 2\n3 4\n9 1\n", {}, 3),
        ("high,small\nhigh,med\nlow,big\nmed,small\n", {"metric": "gower"}, 4),
        ("price,size\nhigh,med\nhigh,big\nlow,big\n", {"metric": "gower"}, 3),
    ],
)
def test_a_plain_first_row(text, options, n, tmp_path):
    assert mdpkit.read(saved(tmp_path, text), 2, scale="none", **options).n == n


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("2019,2020,2021\n" + BODY, {}),
        ("mouse,0,6\nA,1.5,2.5\nB,4.5,7.5\nC,0.5,9.5\nD,3.5,1.5\n", {}),
        ("1043,877,950\n" + BODY, {}),
        ("#DIV/0!,2.5,1\n" + BODY, {}),
        ("a,b\nc,d\ne,f\ng,h\ni,j\n", {"metric": "gower"}),
    ],
)
def test_a_doubtful_first_row_is_refused_in_reading_and_writing(text, options, tmp_path):
    path = saved(tmp_path, text)
    with pytest.raises(InputError, match="line 1 may be a header or data"):
        mdpkit.read(path, 2, **options)
    with pytest.raises(InputError, match="line 1 may be a header or data"):
        mdpkit.write_rows(path, [0], tmp_path / "rows.csv")
    assert mdpkit.read(path, 2, header=True, **options).n == 4


def costs(folder, x, cells, separator=";", **options):
    rows = [f"{x}{separator}{cell}\n" for cell in cells]
    path = saved(folder, f"x{separator}cost\n" + "".join(rows))
    return mdpkit.read(path, 2, scores="cost", **options).scores.tolist()


@pytest.mark.parametrize(
    ("x", "cells", "expected"),
    [
        ("0,5", ["1.200", "950", "2.400"], [1200, 950, 2400]),
        ("0.5", ["1,200", "950", "2,400"], [1200, 950, 2400]),
        ("0,5", ["1,200", "950", "2,400"], [1.2, 950, 2.4]),
        ("0.5", ["1.200", "950", "2.400"], [1.2, 950, 2.4]),
        ("1", ["1.200,50 €", "950 €", "2.400 €"], [1200.5, 950, 2400]),
        ("1", ["$1,200", "-$3", "$1,000,000"], [1200, -3, 1e6]),
        ("1", ["1 200,5", "1'300", "2"], [1200.5, 1300, 2]),
        ("0,5", ["1.5", "2.25", "3"], [1.5, 2.25, 3]),
    ],
)
def test_marks_that_the_table_settles(x, cells, expected, tmp_path):
    assert costs(tmp_path, x, cells) == expected


@pytest.mark.parametrize(
    ("x", "cell", "other"),
    [
        ("1", "1.200", "950"),
        ("1", "1,200", "950"),
        ("0,5", "1.200", "3.000"),
        ("1", "1.200", "3.125"),
    ],
)
def test_marks_in_doubt_are_refused_until_told(x, cell, other, tmp_path):
    cells = [cell, other, other]
    with pytest.raises(InputError, match=r"line \d .*say --decimal . for decimals, or --decimal"):
        costs(tmp_path, x, cells)
    assert costs(tmp_path, "1", cells, decimal=cell[1])[0] == 1.2
    assert costs(tmp_path, "1", cells, decimal={".": ",", ",": "."}[cell[1]])[0] == 1200


def test_between_tabs_three_decimals_throughout_are_decimals(tmp_path):
    assert costs(tmp_path, "1", ["1.200", "3.125", "2.400"], "\t") == [1.2, 3.125, 2.4]
    for cells in (["1.200", "3.100"], ["1.205", "950"], ["1.205 €", "3.125 €"]):
        with pytest.raises(InputError, match="--decimal"):
            costs(tmp_path, "1", cells, "\t")


def test_beside_chosen_columns_an_id_does_not_pass_for_a_position(tmp_path):
    path = saved(tmp_path, "id,x,y\n1,0,0\n2,9,9\n3,1,2\n4,3,1\n")
    with pytest.raises(InputError, match="2 may be an id or a position"):
        mdpkit.read(path, 2, columns=["x", "y"], exclude=[2])
    assert mdpkit.read(path, 2, columns=["x", "y"], id="id", exclude=[2]).exclude.tolist() == [1]
    assert mdpkit.read(path, 2, ignore=["id"], exclude=[2]).exclude.tolist() == [2]


def test_a_named_decimal_comma_separates_nothing(tmp_path):
    problem = mdpkit.read(saved(tmp_path, "height\n1,5\n2,25\n3,75\n"), 2, decimal=",")
    assert problem.points.ravel().tolist() == [1.5, 2.25, 3.75]


def test_degrees_are_never_thousands(tmp_path):
    path = saved(tmp_path, "name;lat;lon\nA;50,571;11,399\nB;53,203;13,298\nC;48,137;11,575\n")
    assert mdpkit.read(path, 2).points[0].tolist() == [50.571, 11.399]


def in_both_forms(frame, folder, metric=None):
    """Builders of the problem: from the frame, and from its file."""
    frame.to_csv(folder / "frame.csv", index=False)
    return (
        lambda: mdpkit.Problem.from_points(frame, 2, metric),
        lambda: mdpkit.read(folder / "frame.csv", 2, metric=metric),
    )


MEASURES = pd.DataFrame(RNG.random((12, 2)), columns=["a", "b"])


@pytest.mark.parametrize("metric", [None, "gower"])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("customer_id", 1000 + RNG.permutation(500)[:12]),
        ("storeID", RNG.permutation(12)),
        ("OBJECTID", np.sort(RNG.permutation(40)[:12])),
        ("No.", 5 * RNG.permutation(12)),
        ("Unnamed: 0", range(12)),
        ("sample", range(5, 17)),
        ("lot", [f"{7 * k:04}" for k in range(12)]),
        ("town", [f"Town {k}" for k in range(12)]),
    ],
)
def test_ids_are_not_measured(name, values, metric, tmp_path):
    expected = mdpkit.Problem.from_points(MEASURES, 2, metric).distances
    from_frame, from_file = in_both_forms(MEASURES.assign(**{name: values}), tmp_path, metric)
    assert (from_frame().distances == expected).all()
    assert (from_file().distances == expected).all()
    assert from_file().labels == tuple(map(str, values))


def test_dummies_are_no_ids_and_the_most_distinct_ids_label(tmp_path):
    frame = pd.DataFrame(
        {"region_id": [1, 1, 2, 2], "name": list("ABCD"), "store_id_1": [0, 1, 0, 0]}
    )
    from_frame, from_file = in_both_forms(frame, tmp_path)
    assert from_frame().points.tolist() == from_file().points.tolist() == [[0], [1], [0], [0]]
    assert from_file().labels == tuple("ABCD")


def test_a_wide_table_is_parsed_no_more_often_than_a_narrow_one(tmp_path, monkeypatch):
    calls = []
    read_csv = pd.read_csv
    monkeypatch.setattr(pd, "read_csv", lambda *a, **k: calls.append(1) or read_csv(*a, **k))
    counts = []
    for width in (5, 20):
        frame = pd.DataFrame(RNG.integers(1, 99, (60, width))).add_prefix("gene_")
        text = frame.to_csv(index=False).replace("\n", "," * width + "\n")
        calls.clear()
        assert mdpkit.read(saved(tmp_path, text), 2).points.shape == (60, width)
        counts.append(len(calls))
    assert counts[0] >= counts[1] > 0


def test_a_text_in_many_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_CHARACTERS_AT_ONCE", 50)
    text = "name,x\n" + "".join(f"Bø {k},{k}.5\n\n" for k in range(40))
    problem = mdpkit.read(saved(tmp_path, text), 2)
    assert (problem.labels[-1], problem.points.sum()) == ("Bø 39", 800)


def test_ids_that_were_saved_as_floats(tmp_path):
    problem = mdpkit.read(saved(tmp_path, "shop_id,x\n101.0,1\n205.0,2\n309.0,4\n"), 2)
    assert (problem.labels, problem.points.shape) == (("101", "205", "309"), (3, 1))


@pytest.mark.parametrize("name", ["pipe_id", "refractive index", "grid"])
def test_measurements_with_names_like_ids_are_measured(name, tmp_path):
    for build in in_both_forms(MEASURES.assign(**{name: RNG.random(12)}), tmp_path):
        assert build().points.shape == (12, 3)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (MEASURES.assign(year=range(2000, 2012)), "'year' counts up by one"),
        (MEASURES.assign(lat=50.5, lon=7.5), "--columns lat,lon.*--metric euclidean"),
        (
            pd.concat(
                [MEASURES.assign(name="s"), pd.DataFrame([MEASURES.sum()]).assign(name="Total")]
            )
            .round(1)
            .reset_index(drop=True),
            "holds totals",
        ),
    ],
)
def test_frames_and_files_get_the_same_refusals(frame, message, tmp_path):
    for build in in_both_forms(frame, tmp_path):
        with pytest.raises(InputError, match=message):
            build()


@pytest.mark.parametrize(
    ("names", "metric"),
    [
        (["lon", "lat"], None),
        (["Längengrad", "Breitengrad"], None),
        (["LÄNGENGRAD", "BREITENGRAD"], None),
        (["centerLon", "centerLat"], None),
        (["x", "y"], "haversine"),
    ],
)
def test_places_get_kilometres_with_the_longitude_first(names, metric, tmp_path):
    frame = pd.DataFrame([[0, 60], [180, 60], [0, 0]], columns=names)
    for build in in_both_forms(frame, tmp_path, metric):
        assert build().distances[0] == pytest.approx([0, *[6371.0088 * np.pi / 3] * 2])


@pytest.mark.parametrize(
    ("cells", "distances"),
    [
        (["2020-01-01", "2020-01-02", "2020-01-05"], [0, 0.25, 1]),
        (["25/12/65", "25/12/69", "25/12/81"], [0, 0.25, 1]),
        (["12/25/96", "12/25/00", "12/25/12"], [0, 0.25, 1]),
        (["08:00", "08:30", "10:00"], [0, 0.25, 1]),
        (["2021-07", "2021-08", "2021-11"], [0, 31 / 123, 1]),
        (["10 kg", "11kg", "14 KG"], [0, 0.25, 1]),
        (["1", "2", "5", "?"], [0, 0.25, 1, 0]),
        (["red", "NA", "blue", "red"], [0, 0, 1, 0]),
    ],
)
def test_gower_reads_a_frames_text_as_a_files(cells, distances, tmp_path):
    for build in in_both_forms(pd.DataFrame({"kind": "same", "value": cells}), tmp_path, "gower"):
        assert 2 * build().distances[0] == pytest.approx(distances)


ITEMS = "name,a,b\nA,10,4\nB,20,9\nC,60,2\nD,30,5\n"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Total,120,20\nAverage,30,5\n", "line 6 holds totals"),
        ("Mean,30,5\n", "line 6 holds totals"),
        ("Subtotal South,90,7\nGrand Total,120,20\n", "line 6 holds totals"),
        ("Median,25,4.5\n", "line 6 holds totals"),
        ("Min,10,2\nMax,60,9\n", "line 6 holds totals"),
        ("Subtotal,90,7\nE,1,1\nF,2,3\nG,5,2\nH,7,7\n", "line 6 holds totals"),
        ("South total,90,7\nE,1,1\nF,2,3\nG,5,2\nH,7,7\n", "line 6 holds totals"),
        ("Source: a survey,,\n", "line 6 holds only 'Source"),
    ],
)
def test_rows_below_the_items(rows, message, tmp_path):
    with pytest.raises(InputError, match=message):
        mdpkit.read(saved(tmp_path, ITEMS + rows), 2)


@pytest.mark.parametrize("row", ["Total,45,6", "Max,60,6", "Total Energies,90,3"])
def test_an_item_may_be_named_like_a_summary(row, tmp_path):
    assert mdpkit.read(saved(tmp_path, ITEMS + row), 2, scale="none").n == 5


def test_a_missing_duration_is_missing():
    frame = pd.DataFrame({"wait": pd.to_timedelta([1, None, 3], unit="h")})
    with pytest.raises(InputError, match="row 1, column 0 is nan"):
        mdpkit.Problem.from_points(frame, 2)
    with pytest.raises(InputError, match="missing"):
        mdpkit.Problem.from_points([0, 1, 2], 2, scores=frame["wait"])


def test_a_series_of_groups_spelled_two_ways_must_declare_them():
    groups = pd.Series(["north", "North", "south"], name="region")
    with pytest.raises(InputError, match="'North' and 'north' may be one group or two"):
        mdpkit.Problem.from_points([0, 1, 2], 2, constraints=mdpkit.Quota(groups, at_most=1))
    declared = mdpkit.Quota(groups.astype("category"), at_most=1)
    assert mdpkit.Problem.from_points([0, 1, 2], 2, constraints=declared).is_feasible([0, 1])
