"""The user's reference values, rivals' published results, relative targets and processor time."""

import time

import pandas as pd
import pytest

from mdpkit import DataWarning, InputError, Problem
from mdpkit.benchmark import compare, load_runs, report
from mdpkit.benchmark.campaign import store
from mdpkit.benchmark.reporting.solver_contents import solver_contents
from mdpkit.benchmark.solvers.given_values import GivenValues
from mdpkit.mdplib import generate, load
from mdpkit.solvers import MILP
from models.formulation import triangular
from tests.benchmark.contestants import FirstItems

pytestmark = pytest.mark.usefixtures("unsaved_figures")
# Their first two items are 98 and 99.5 apart, and no two are over 100.
LINES = {"a": Problem.from_points([0, 98, 100], 2), "b": Problem.from_points([0, 99.5, 100], 2)}
SOLVERS = {"first": FirstItems(), "greedy": "greedy"}


def tables_of(folder):
    contents = solver_contents(store.read_campaign(folder), None, None)
    return contents, {table.name: table for table in contents.tables}


def values_in(text, tmp_path, problems=LINES, has_other_sizes=False):
    (path := tmp_path / "values.csv").write_text(text, encoding="utf-8")
    values = GivenValues.of(path, "references")
    found = [values.find(name, each, has_other_sizes) for name, each in problems.items()]
    values.check_use()
    return [each and each.value for each in found]


@pytest.mark.parametrize(
    "text",
    [
        "instance,value\na,1234.5\nb,7\n",
        "Instance;Value\nA;1234,5\n\nb;7\n",
        "Table 3: best values\n\ninstance\tvalue\na.txt\t1,234.5\nb.txt\t7\nunused\t9\n",
        "value,instance\n1234.5,a\n7,b\n7,b\n",
        "name,best known\na,1234.5\nb,7\n",
        "a,1234.5\nb,7\n",
        "n,instance,seconds,value\n3,a,10,1234.5\n3,b,20,7\n3,c,20,-\n",
    ],
)
def test_a_table_is_read_as_people_save_it(text, tmp_path):
    assert values_in(text, tmp_path) == [1234.5, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no rows"),
        ("instance,value\n", "no rows"),
        ("instance,value\na,\nb,\n", "holds no values"),
        ("instance,value\na,1\nb,about 2\n", "line 3.*'about 2' is not"),
        ("instance,value\na,1\nb,inf\n", "line 3"),
        ("instance,value\na,1\nA,2\n", "A has two values, 1 and 2"),
        ("instance,value\na,1\n,2\n", "line 3.*missing"),
        ("instance,best,mean\na,1,2\n", "needs the columns instance and value"),
        ('instance,value\na,"1,400"\n', "decimals or thousands; save it as UTF-8"),
        ("instance,m,value\na,7,1\n", "its a m=7 match no"),
        ("instance,m\na,1\n", "needs the columns instance and value"),
        ("instance,m,value\na,2.5,1\n", "line 2.*whole"),
        ("instance,value\nx,1\ny,2\n", "no value for a, b, and its x, y match no instance"),
    ],
)
def test_a_malformed_table_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        values_in(text, tmp_path)


def test_a_name_that_may_be_misspelt_is_told_of(tmp_path):
    with pytest.warns(DataWarning, match="no value for b, and its bb match"):
        assert values_in("instance,value\na,1\nbb,2\n", tmp_path) == [1, None]


def test_a_value_is_for_one_size(tmp_path):
    sizes = {f"a m={m}": Problem.from_points([0, 1, 3, 7], m, name="a") for m in (2, 3)}
    assert values_in("instance,m,value\na,3,14\na,2,7\n", tmp_path, sizes, True) == [7, 14]
    assert values_in("instance,value\na m=3,14\n", tmp_path, sizes, True) == [None, 14]
    with pytest.raises(InputError, match="a column m"):
        values_in("instance,value\na,7\n", tmp_path, sizes, True)


def test_the_catalogues_short_names_match(tmp_path):
    problem = load("MDG-a_1")
    assert values_in("instance,value\nmdg-a 1,5\n", tmp_path, {problem.name: problem}) == [5]


@pytest.mark.parametrize(
    ("values", "tolerance"),
    [([7833.8, 12.25], 0.005), ([7833], 0.5), ([100.0], 0.05), ([0.5], 0.00005), ([0], 0)],
)
def test_a_value_is_as_exact_as_its_column_is_printed(values, tolerance):
    given = GivenValues.of(dict(zip("ab", values, strict=False)), "references")
    assert given.find("a", LINES["a"], False).tolerance == pytest.approx(tolerance)


def test_references_judge_the_runs_and_stay_with_the_folder(tmp_path):
    compare(LINES, SOLVERS, tmp_path, time_limit=1)
    before = (tmp_path / "runs.jsonl").read_text()
    compare(LINES, SOLVERS, tmp_path, time_limit=1, references={"a": 125, "b": 99.5})
    with pytest.raises(InputError, match="references: a must be a finite number"):
        compare(LINES, SOLVERS, tmp_path, time_limit=1, references={"a": "high"})
    runs = compare(LINES, SOLVERS, tmp_path, time_limit=1)
    assert (tmp_path / "runs.jsonl").read_text() == before
    assert runs["best_known"].tolist() == [125, 125, 99.5, 99.5]

    contents, tables = tables_of(tmp_path)
    assert tables["finding"].frame["successes"].tolist() == [1, 1]
    assert tables["paper-deviation"].cells == [("a", "21.600", "20.000"), ("b", "0.000", "-0.503")]
    assert [alert.partition(":")[0] for alert in contents.alerts] == [
        "Better than your value from references"
    ]


def test_a_relative_target_stops_runs_and_counts_successes(tmp_path):
    options = {"time_limit": 1, "target": "99.0%", "references": {"a": 100, "b": 100}}
    runs = compare(LINES, {"first": FirstItems()}, tmp_path, **options)
    assert runs["stop_reason"].tolist() == ["finished", "target"]
    contents, tables = tables_of(tmp_path)
    finding = tables["finding"].frame.iloc[0]
    assert (finding["successes"], finding["mean deviation %"]) == (1, pytest.approx(1.25))
    assert "The target is 99% of the reference value." in contents.verdict[-1]

    with pytest.raises(InputError, match="aim at the reference value 100, not 101"):
        compare(LINES, SOLVERS, tmp_path, **options | {"references": {"a": 101}})
    assert len(compare(LINES, SOLVERS, tmp_path, time_limit=1, target="99%")) == 4


def test_a_run_that_stopped_at_a_number_has_reached_its_target(tmp_path):
    compare(LINES, {"first": FirstItems()}, tmp_path, target=99, references={"a": 100, "b": 100})
    contents, tables = tables_of(tmp_path)
    assert tables["instances"].frame["successes"].tolist() == [0, 1]
    assert "The target is 99, or" in contents.verdict[-1]


@pytest.mark.parametrize("target", ["101%", "0%", "most", "nan%"])
def test_a_bad_target_is_refused(target, tmp_path):
    with pytest.raises(InputError, match="the target must be"):
        compare(LINES, "greedy", tmp_path, target=target)


def test_a_rivals_results_stand_beside_the_solvers(tmp_path):
    problems = {"a": Problem.from_points([0, 98, 100.004], 2), "b": LINES["b"], "c": LINES["a"]}
    (path := tmp_path / "table3.csv").write_text(
        "instance,TS,GRASP\na,1,100.00*\nb,1,99.75\nc,1,-\n"
    )
    compare(problems, SOLVERS, tmp_path / "runs", time_limit=1, published=f"GRASP={path}")
    compare(problems, SOLVERS, tmp_path / "runs", time_limit=1, published={"VNS": {"c": 101}})
    _, tables = tables_of(tmp_path / "runs")
    assert tables["best"].markdown().splitlines() == [
        "| instance | reference | first | greedy | GRASP (published) | VNS (published) |",
        "|---|--:|--:|--:|--:|--:|",
        "| a | 100.004 | 98.000 | **100.004** | **100.00** | - |",
        "| b | 100.000 | 99.500 | **100.000** | 99.75 | - |",
        "| c | 100 | 98 | 100 | - | **101** |",
        "| times best |  | 0 | 2 | 1 | 1 |",
        "| wins/ties/losses vs greedy |  | 0/0/3 |  | 0/1/1 | 1/0/0 |",
    ]
    assert "published" not in tables["finding"].markdown()


class Spends:
    """Half a second on the clock, of which it works for `share`, and then some off the clock."""

    def __init__(self, share):
        self.share = share

    def solve(self, problem, run):
        def work(seconds):
            end = time.process_time() + seconds
            while time.process_time() < end:
                pass

        if run.budget.max_iterations is None:  # Not in the warm-up.
            work(0.5 * self.share)
            time.sleep(0.5 * (1 - self.share))
            with run.off_the_clock():
                work(0.4)
        run.submit(range(problem.m))


def test_processor_time_is_that_spent_on_the_clock(tmp_path):
    runs = compare(LINES["a"], {"idle": Spends(0), "busy": Spends(1)}, tmp_path, time_limit=9)
    assert runs["cpu_seconds"].tolist() == pytest.approx([0, 0.5], abs=0.15)
    assert "mean CPU s" in report(tmp_path).read_text(encoding="utf-8")


def doubled(problem):
    model = triangular(problem)
    model.objective.set_value(2 * model.objective.expr)
    return model


def test_a_wrong_model_is_an_alert_and_costs_no_other_run(tmp_path):
    problem = generate("som", n=18, m=6, seed=0)
    solvers = {"mine": MILP(triangular, warm_start=False), "wrong": MILP(doubled)}
    right, wrong = compare(problem, solvers, tmp_path, time_limit=30).to_dict("records")
    assert (right["status"], wrong["status"]) == ("optimal", "failed")
    assert right["cpu_seconds"] > 0.02  # HiGHS works in a process of its own.
    contents, tables = tables_of(tmp_path)
    assert "wrong failed in 1 run" in contents.alerts[0]
    assert "the model doubled gives the set" in contents.alerts[0]
    assert tables["proving"].frame["root gap %"].tolist() == pytest.approx(
        [100 * (right["root_bound"] / right["objective"] - 1)]
    )

    solvers["wrong"] = MILP(triangular)
    mended = compare(problem, solvers, tmp_path, time_limit=30, rerun="wrong")
    assert mended["status"].tolist() == ["optimal"] * 2
    pd.testing.assert_series_equal(
        load_runs(tmp_path)["seconds"][:1], pd.Series([right["seconds"]], name="seconds")
    )


@pytest.mark.usefixtures("unsaved_figures")
def test_a_published_value_keeps_its_digits_and_is_checked_against_the_bounds(tmp_path):
    problems = {"a": Problem.from_points([0, 1, 1795.206], 2)}
    published = {"Rounded": {"a": 1795.21}, "Typo": {"a": 1895.2}}
    compare(problems, "bnb", tmp_path, time_limit=1, published=published)
    page = report(tmp_path)
    cells = page.with_name("best.md").read_text(encoding="utf-8").replace("*", "").split()
    assert {"1795.206", "1795.21", "1895.2"} < set(cells)
    text = page.read_text(encoding="utf-8")
    assert "the published value of Typo, 1895.2, exceeds" in text
    assert "value of Rounded" not in text


@pytest.mark.usefixtures("unsaved_figures")
@pytest.mark.parametrize("objective", ["max-sum", "max-min"])
def test_the_verdict_says_when_a_max_min_benchmark_ran_under_the_sum(tmp_path, objective):
    problem = Problem.from_points(range(100), 10, objective=objective, name="Geo 100 1")
    compare(problem, "greedy", tmp_path, time_limit=1)
    is_said = "values of Geo are for --objective max-min" in report(tmp_path).read_text("utf-8")
    assert is_said == (objective == "max-sum")
