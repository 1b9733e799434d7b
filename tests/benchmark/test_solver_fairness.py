"""What a report credits to each solver, on campaigns whose figures are simple arithmetic."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdpkit import InputError
from mdpkit.benchmark.reporting import solver_contents
from mdpkit.benchmark.reporting.contents import Picture
from mdpkit.benchmark.solvers.measures import prover_runs
from mdpkit.benchmark.solvers.scoring import scored_runs as scored_solver_runs
from tests.benchmark.stored import bounded, proof, run, solver_campaign

TABU_FOUND_IT = {"start_method": "tabu", "start_objective": 100, "start_seconds": 0.001}


@pytest.fixture(autouse=True, scope="module")
def without_figures():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            solver_contents,
            "_picture",
            lambda name, caption, plot, data, order: Picture(name, caption, list(data)),
        )
        yield


class Report:
    def __init__(self, runs, names=None, control=None, **campaign):
        contents = solver_contents.solver_contents(
            solver_campaign(runs, **campaign), names, control
        )
        self.verdict = " ".join(contents.verdict)
        self.alerts = " ".join(contents.alerts)
        self.tables = {table.name: table.frame for table in contents.tables}
        self.curves = {picture.name: picture.figure for picture in contents.pictures}

    def row(self, table, solver, *columns):
        return self.tables[table].set_index("solver").loc[solver, list(columns)].tolist()


def test_a_warm_start_earns_no_credit_for_finding():
    runs = [run(name, "model", 100, at=0.001, **TABU_FOUND_IT) for name in "abcdefgh"]
    runs[0]["start_objective"] = 90
    runs += [run(name, "search", 100, at=2.0) for name in "abcdefgh"]
    report = Report(runs)
    assert report.row("finding", "model", "warm start", "successes", "by start") == ["tabu", 1, 7]
    assert np.isnan(report.row("finding", "model", "time to target s", "mean deviation %")).all()
    assert report.curves["time-to-target"] == report.curves["profile"] == ["search"]
    assert "wilcoxon-time" not in report.tables
    assert "Finding: search reached the target in 8 of 8 runs (2 s a success)" in report.verdict
    assert "model (tabu start). The start alone reached the target in 7 of 8 runs" in report.verdict


def test_finding_by_arithmetic():
    runs = [run("a", "s", value, at=2.0, seed=seed) for seed, value in enumerate([100, 98, 96])]
    runs.append(run("a", "s", None, seed=3, status="no-solution", seconds=9.0))
    columns = ["successes", "no set", "mean deviation %", "sd over seeds %", "time to target s"]
    assert Report(runs).row("finding", "s", *columns) == pytest.approx(
        [1, 1, 2, 2, 2 + 10 + 10 + 10]
    )


def test_no_mean_rewards_leaving_out_the_hard_instance():
    runs = [
        proof("easy", "quick", 100, 0.3, root_bound=120, nodes=30),
        proof("easy", "slow", 100, 0.9, root_bound=150, nodes=90),
        run("hard", "quick", 100, **bounded(100, 140), root_bound=300, nodes=5000),
        run("hard", "slow", 100, **bounded(100, 101, "fallback"), nodes=0),
    ]
    report = Report(runs)
    columns = ["proved", "time to proof s", "root gap %", "final gap %", "nodes", "no own bound"]
    quick = [1, math.sqrt(0.4 * 10.1) - 0.1, 20, 20, 30, 0]
    slow = [1, math.sqrt(1.0 * 10.1) - 0.1, 50, math.nan, 90, 1]
    assert report.row("proving", "quick", *columns) == pytest.approx(quick)
    assert report.row("proving", "slow", *columns) == pytest.approx(slow, nan_ok=True)
    assert "slow reported a general fallback bound" in report.alerts
    assert "too little evidence" in report.verdict


@pytest.mark.parametrize(
    ("claim", "words"),
    [
        (proof("a", "wrong", 90, 1.0), "that 90 is optimal"),
        (run("a", "wrong", 80, **bounded(80, 95)), "that no set exceeds 95"),
        (run("a", "wrong", None, status="infeasible"), "that there is no feasible set"),
        (run("a", "wrong", 80, root_bound=99), "that the root bound is 99"),
    ],
)
def test_a_refuted_claim_is_an_alert_and_does_not_count(claim, words):
    by_run = Report([claim, run("a", "other", 100)], names=["wrong"])
    by_reference = Report([claim], known={"a": {"value": 100}})
    assert f"wrong claimed {words}, but other found a set worth 100" in by_run.alerts
    assert f"wrong claimed {words}, but the reference value is 100" in by_reference.alerts
    for report in (by_run, by_reference):
        assert report.row("summary", "wrong", "proved") == [0]
        proved, *gaps = report.row("proving", "wrong", "proved", "root gap %", "final gap %")
        assert (proved, np.isnan(gaps).all()) == (0, True)


def test_a_rounded_reference_refutes_nothing_and_is_not_beaten():
    known = {name: {"value": 100.0, "tolerance": 0.005} for name in "ab"}
    report = Report([proof("a", "s", 99.996, 1.0), proof("b", "s", 100.004, 1.0)], known=known)
    assert report.row("summary", "s", "proved", "matched", "improved") == [2, 2, 0]
    assert not report.alerts


def test_giving_up_early_earns_no_time():
    runs = [run(k, "greedy", 100 - (k != "a"), at=0.001, seconds=0.001) for k in "abc"]
    runs += [run(k, "search", 100, at=2.0) for k in "abc"]
    assert Report(runs).tables["finding"]["time to target s"].tolist() == pytest.approx([20.001, 2])


def test_a_run_is_scored_as_it_stood_at_the_limit():
    trace = [[1.0, 80, 120], [30.0, 100, 120], [40.0, 100, 100]]
    runs = [
        proof("a", "late", 100, 40.0, trace=trace, time_to_best=30.0),
        run("a", "later", 100, at=90.0),
        run("a", "punctual", 100, at=10.01),
        run("b", "late", None, status="infeasible", time_to_proof=40.0),
    ]
    report = Report(runs)
    finding = report.tables["finding"]
    assert finding[["successes", "no set", "late"]].to_numpy().tolist() == [
        [0, 0, 1],
        [0, 1, 1],
        [1, 0, 0],
    ]
    assert report.row("finding", "late", "mean deviation %") == [20]
    assert report.row("proving", "late", "proved") == [0]
    cell = report.tables["instances"].iloc[0]
    assert cell[["best", "bound", "final gap %"]].tolist() == [80, 120, 50]
    assert "late gave its proof after the time limit of 10 s, as late as 40 s" in report.alerts
    assert "Finding: punctual" in report.verdict
    at_limit = solver_campaign(runs).frame()["objective_at_limit"]
    assert at_limit.tolist() == pytest.approx([80, math.nan, 100, math.nan], nan_ok=True)


def test_a_late_set_still_refutes_and_is_still_a_record():
    runs = [run("a", "late", 105, at=90.0), proof("a", "wrong", 100, 1.0)]
    report = Report(runs, known={"a": {"value": 100}})
    assert "but late found a set worth 105" in report.alerts
    assert "New best known value: late reached 105" in report.alerts
    assert report.row("summary", "late", "improved", "successes") == [0, 0]


def test_a_programs_reading_is_shown_and_taken_off():
    runs = [run("a", "timed", 100, at=14.0, reading_seconds=5.0), run("a", "untimed", 100, at=14.0)]
    programs = {name: {"identity": "Command(template='x')"} for name in ("timed", "untimed")}
    report = Report(runs, solvers=programs)
    assert report.row("finding", "timed", "successes", "time to target s", "reading s") == [1, 9, 5]
    assert report.row("finding", "untimed", "successes") == [0]
    assert report.alerts.count("includes starting and reading") == 1
    assert "the time of untimed includes" in report.alerts


def test_only_solvers_that_seek_proofs_are_ranked_as_provers():
    runs = [
        run("a", "tabu", 100, **bounded(100, 200)),
        run("a", "mine", 100),
        proof("a", "exact", 100, 1.0),
    ]
    runs += [run("b", name, None, status="infeasible") for name in ("tabu", "mine", "exact")]
    runs += [proof("c", name, 1, 0.0) for name in ("tabu", "mine", "exact")]
    campaign = solver_campaign(runs, solvers={"tabu": {"heuristic": True}})
    campaign.members["instances"]["c"]["m"] = 1
    assert set(prover_runs(scored_solver_runs(campaign))["solver"]) == {"exact"}


def test_extended_models_are_compared_only_with_their_like():
    values = {"plain": 100, "weak": 99, "lone": 90, "first": 80, "second": 72}
    runs = [proof("a", name, values[name], 1.0) for name in ("plain", "lone", "first")]
    runs += [run("a", name, values[name]) for name in ("weak", "second")]
    extensions = {"lone": "cuts 1", "first": "budget 2", "second": "budget 2"}
    solvers = {name: {"extension": text} for name, text in extensions.items()}
    report = Report(runs, known={"a": {"value": 100}}, solvers=solvers)
    deviations = {
        name: dict(zip(table["solver"], table["mean deviation %"], strict=True))
        for name, table in report.tables.items()
        if name.startswith("finding")
    }
    assert deviations == {
        "finding": {"plain": 0, "weak": 1},
        "finding-2": {"first": 0, "second": 10},
    }
    assert report.row("proving-3", "lone", "proved") == [1]
    assert "successes" not in report.tables["summary-3"]
    assert report.verdict.startswith("Proving: plain proved 1 of 1")
    assert "With budget 2. Finding: first reached" in report.verdict
    assert "Refuted" not in report.alerts
    assert "Not every solver" not in report.alerts


def test_an_extended_models_set_refutes_a_claim_on_the_plain_problem():
    runs = [proof("a", "plain", 90, 1.0), run("a", "extended", 100)]
    report = Report(runs, solvers={"extended": {"extension": "cuts 1"}})
    assert "plain claimed that 90 is optimal, but extended found" in report.alerts


def test_the_verdict_follows_the_runs():
    def campaign(fast, slow):
        return [
            proof(f"i{k}", solver, 100, seconds * (1 + k / 10))
            for k in range(8)
            for solver, seconds in {slow: 2 + k / 9, fast: 1, "mixed": 1 + (-1) ** k / 2}.items()
        ]

    for fast, slow in ("xy", "yx"):
        verdict = Report(campaign(fast, slow), names=[fast, slow]).verdict
        assert f"Proving: {fast} proved 8 of 8" in verdict
        assert f"In time to proof, {fast} is significantly ahead of {slow}." in verdict
    report = Report(campaign("x", "y"), control="y")
    assert "In time to proof, y is significantly behind x and mixed." in report.verdict
    assert report.tables["wilcoxon-proof"]["first"].tolist() == ["y", "y"]
    assert (
        "not significantly different from mixed" in Report(campaign("x", "y"), control="x").verdict
    )
    assert "cannot rank the provers" in Report(campaign("x", "y"), target=100).verdict
    with pytest.raises(InputError, match="no solver 'z'; choose from y, x, mixed"):
        Report(campaign("x", "y"), control="z")


def test_format_1_tells_of_starts_and_fallbacks_as_far_as_it_can():
    def old(solver, bound_at):
        record = run("a", solver, 100, bound=130, gap=0.3, stop_reason="time")
        record["trace"].append([bound_at, 100, 130])
        return {key: record[key] for key in record if key not in ("start_method", "bound_source")}

    identities = {"warm": "MILP(model='star')", "cold": "MILP(warm_start=False)"}
    solvers = {name: {"identity": text} for name, text in identities.items()}
    report = Report([old("warm", 10.01), old("cold", 4.0)], solvers=solvers)
    assert report.tables["finding"]["warm start"].tolist() == ["tabu", ""]
    assert report.tables["finding"]["successes"].tolist() == pytest.approx(
        [math.nan, 1], nan_ok=True
    )
    assert report.tables["proving"]["no own bound"].tolist() == [1, 0]
    assert "the bound of warm (tabu start) may be a general fallback" in report.alerts


ENDINGS = [
    lambda *key: run(*key, 90),
    lambda *key: run(*key, -5, **TABU_FOUND_IT),
    lambda *key: run(*key, 0, bound=3, bound_source="fallback"),
    lambda *key: proof(*key, 90, 1.0, nodes=3, root_bound=120),
    lambda *key: proof(*key, 100, 2.0),
    lambda *key: run(*key, None, status="infeasible", time_to_proof=0.1),
    lambda *key: run(*key, None, status="no-solution"),
    lambda *key: run(*key, None, status="refused", error="too large", seconds=None),
    lambda *key: run(*key, None, status="failed", error="crashed", seconds=None),
]


def test_any_mix_of_endings_is_reported_and_only_true_proofs_count(thorough):
    keys = st.tuples(st.sampled_from("ab"), st.sampled_from("xyz"))
    mixes = st.dictionaries(keys, st.sampled_from(ENDINGS), min_size=1)
    settings(max_examples=100 if thorough else 8)(given(mixes)(check_endings))()


def check_endings(endings):
    runs = [ending(*key) for key, ending in endings.items()]
    report = Report(runs)
    values = {name: [r["objective"] for r in runs if r["instance"] == name] for name in "ab"}
    best = {
        name: max((v for v in own if v is not None), default=None) for name, own in values.items()
    }
    claims = [each for each in runs if each["status"] in ("optimal", "infeasible")]
    true_proofs = sum(each["objective"] == best[each["instance"]] for each in claims)
    assert sum(report.tables.get("summary", {}).get("proved", ())) == true_proofs
    assert "nan" not in report.verdict + report.alerts
