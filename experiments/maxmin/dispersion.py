"""Max-min on the published sets that fit a matrix: Geo, Ran, Glover, pmed, fair Adult, CDP and GDP."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import mdpkit
from experiments.common import RECORDS, table
from experiments.maxmin.cases import Case, all_cases
from experiments.saved_runs import saved
from mdpkit import Problem, Result
from mdpkit.io.solutions import write_result

FOLDER = RECORDS / "dispersion"


@dataclass(frozen=True)
class Study:
    """One solver on the cases whose labels match `pattern`."""

    title: str
    pattern: str
    solver: str
    limit: float
    stops_at_published: bool = False


_SMALL = r"Glover|(Geo|Ran) 100|Geo 250"
_OPEN = r"(Geo|Ran) 500.*open"
STUDIES = {
    "values": Study("Geo, Ran and Glover", r"Geo|Ran|Glover", "auto", 2, True),
    "cdp-values": Study("CDP, published optima", r"CDP.*optimal", "auto", 2, True),
    "gdp-values": Study("GDP", r"GDP", "auto", 2, True),
    "small": Study("Glover, Geo and Ran 100, Geo 250", _SMALL, "bnb", 60),
    "small-auto": Study("Glover, Geo and Ran 100, Geo 250", _SMALL, "auto", 60),
    "pmed": Study("pmed", r"pmed", "bnb", 60),
    "ran-250": Study("Ran 250", r"Ran 250", "bnb", 30),
    "geo-500": Study("Geo 500", r"Geo 500", "bnb", 60),
    "fair": Study("Fair Adult", r"fair", "bnb", 10),
    "fair-auto": Study("Fair Adult", r"fair", "auto", 10),
    "cdp-small": Study("CDP, n up to 150", r"CDP (GKD-b|SOM)", "bnb", 10),
    "cdp-open": Study("CDP, MDG-b", r"CDP MDG-b", "auto", 10),
    "gdp-open": Study("GDP, MDG-b", r"GDP MDG-b", "auto", 10),
    "hunt": Study("Geo and Ran 500, open", _OPEN, "tabu", 22),
}


def record_path(case: Case) -> Path:
    return FOLDER / f"{case.instance.replace(' ', '_')}.json"


def keep_if_record(case: Case, problem: Problem, result: Result) -> None:
    path = record_path(case)
    is_proved = result.status == "optimal"
    is_closed = is_proved and re.match(_OPEN, case.label)
    is_better = pd.notna(case.published.value) and case.published.is_beaten_by(result.objective)
    if not (is_closed or is_better):
        return
    stored = json.loads(path.read_text(encoding="utf-8")) if path.exists() else None
    if not stored or (result.objective, is_proved) > (
        stored["objective"],
        stored["status"] == "optimal",
    ):
        write_result(problem, result, path)


def runs_of(name: str, cases: list[Case]) -> Iterator[dict]:
    study = STUDIES[name]
    cases = [case for case in cases if re.match(study.pattern, case.label)]
    mdpkit.solve(cases[0].read(), study.solver, 0.3)  # Loads the kernels.
    for case in cases:
        problem, published = case.read(), case.published
        target = published.value - published.tolerance if study.stops_at_published else None
        result = mdpkit.solve(problem, study.solver, study.limit, target=target)
        keep_if_record(case, problem, result)
        yield {
            "study": name,
            "case": case.label,
            "limit": study.limit,
            "objective": result.objective,
            "bound": result.bound,
            "status": result.status,
            "s": result.seconds,
        }


def compared() -> pd.DataFrame:
    """Every study's runs, each beside its published value."""
    cases = {case.label: case for case in all_cases()}
    every_run = (run for name in STUDIES for run in runs_of(name, list(cases.values())))
    runs = saved("dispersion", every_run)
    comparisons = []
    for run in runs.itertuples():
        published = cases[run.case].published
        is_known = pd.notna(published.value)
        is_open = published.status != "optimal"
        is_beaten = is_known and published.is_beaten_by(run.objective)
        is_ruled_out = is_known and not published.is_reached_by(run.bound)
        comparisons.append(
            {
                "published": is_known,
                "reached": is_known and published.is_reached_by(run.objective),
                "beaten": is_beaten,
                "proved": run.status == "optimal",
                "open before": is_known and is_open and run.status == "optimal",
                "contradicts": is_ruled_out or (is_beaten and not is_open),
            }
        )
    return runs.join(pd.DataFrame(comparisons))


def summary(runs: pd.DataFrame, names: list[str], counts: list[str], is_timed: bool = True) -> str:
    rows = []
    for name in names:
        for limit, group in runs[runs["study"] == name].groupby("limit"):
            row = {"set": STUDIES[name].title}
            row |= {"solver": f"`{STUDIES[name].solver}`", "limit s": f"{limit:g}"}
            row |= {"cases": len(group), **group[counts].sum()}
            if is_timed:
                seconds = group["s"]
                row |= {"mean s": seconds.mean(), "worst s": seconds.max()}
            rows.append(row)
    return table(pd.DataFrame(rows))


def section() -> list[str]:
    runs = compared()
    to_target = [name for name, study in STUDIES.items() if study.stops_at_published]
    open_ended = ["cdp-open", "gdp-open", "hunt"]
    proofs = [name for name in STUDIES if name not in to_target + open_ended]
    unproved = runs[runs["study"].isin(proofs) & ~runs["proved"]]
    return [
        "One run for each case, with seed 0, on one core. The published values are those of "
        "[the catalogue](../../docs/benchmarks.md#published-values). Fair Adult is the 1,000-row sample "
        "of Wang, Mathioudakis, Li and Fabbri (2023), with the optima of their group's exact runs.",
        f"Runs whose value or bound contradicts a published one: {runs['contradicts'].sum()} of "
        f"{len(runs)}.",
        "## Time to the published value",
        "The value is given as the target, which only stops the run.",
        summary(runs, to_target, ["reached"]),
        "## Proofs",
        "The solver is told nothing. `published` counts the cases with a published value, and "
        "`open before` the proved ones among them for which our sources give no proof.",
        summary(runs, proofs, ["published", "reached", "beaten", "proved", "open before"]),
        *(
            ["Not proved:", table(unproved[["case", "objective", "bound"]])]
            if len(unproved)
            else []
        ),
        "## Open cases",
        "Each run goes on to its limit, or to a proof. The "
        "better sets are [listed and stored](records.md).",
        summary(runs, open_ended, ["reached", "beaten"], is_timed=False),
    ]
