"""The sentences at the top of a solver comparison: who won what, and on how much evidence."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mdpkit._support.words import counted
from mdpkit.benchmark import statistics
from mdpkit.benchmark.campaign.store import Campaign
from mdpkit.benchmark.reporting.contents import listed
from mdpkit.benchmark.solvers import measures
from mdpkit.benchmark.solvers.scoring import target_in_words, time_charged
from mdpkit.mdplib.entries import entries

_SHORTEST_SECONDS = 1e-6


def proving_scores(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """What the tests of proving compare: instances by solvers, where higher is better."""
    return {"time to proof": _time_scores(measures.times_to_proof(runs))}


def finding_scores(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The same for finding."""
    return {
        "deviation": -measures.deviations(runs),
        "time to target": _time_scores(measures.times_to_target(runs)),
    }


def solver_verdict(runs: pd.DataFrame, campaign: Campaign, control: str | None) -> list[str]:
    """A paragraph for each question, from the instances that every solver has run on."""
    solvers_run = runs.groupby("instance")["solver"].transform("nunique")
    shared = runs[solvers_run == runs["solver"].nunique()]
    if shared.empty:
        return ["No instance has been run by every solver, so there is no verdict."]
    paragraphs = [
        _proving(measures.prover_runs(shared), campaign, control),
        _finding(measures.finder_runs(shared), control),
        _warm_starts(shared),
        _conditions(runs, shared, campaign),
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _proving(runs: pd.DataFrame, campaign: Campaign, control: str | None) -> list[str]:
    if runs.empty:
        return []
    if campaign.settings["target"] is not None:
        return ["Proving: the runs stopped at a target, so this campaign cannot rank the provers."]
    table = _by_label(measures.proving(runs, time_charged(campaign)), runs)
    table = table.sort_values(["proved", "time to proof s"], ascending=[False, True], kind="stable")
    instances = counted(runs["instance"].nunique(), "instance")
    leader = table.iloc[0]
    if leader["proved"] == 0:
        sentences = [f"Proving: no solver proved any of the {instances}."]
        if len(gaps := table["final gap %"].dropna()) > 1:
            sentences.append(f"The smallest final gap, {_smallest(gaps)}.")
    else:
        text = (
            f"Proving: {leader.name} proved {leader['proved']} of {instances}, with a time to "
            f"proof of {leader['time to proof s']:.3g} s (a shifted geometric mean)"
        )
        if len(table) > 1:
            second = table.iloc[1]
            seconds = second["time to proof s"]
            runner_up = f"; next is {second.name}, with {second['proved']} and {seconds:.3g} s"
            text += runner_up if second["proved"] else "; no other solver proved any"
        sentences = [f"{text}.", *_evidence(proving_scores(runs), leader.name, control)]
    if len(gaps := table["root gap %"].dropna()) > 1:
        shared = counted(table["root instances"].max(), "instance")
        sentences.append(f"The smallest root gap over {shared}, {_smallest(gaps)}.")
    return sentences


def _finding(runs: pd.DataFrame, control: str | None) -> list[str]:
    if runs.empty:
        return []
    if runs["objective"].isna().all():
        return ["Finding: no run without a warm start found a feasible set in time."]
    table = _by_label(measures.finding(runs), runs)
    table["misses"] = 1 - table["successes"] / table["runs"]
    table["failures"] = table["no set"] / table["runs"]
    order = ["misses", "failures", "mean deviation %", "time to target s"]
    table = table.sort_values(order, kind="stable")
    text = f"Finding: {table.index[0]} {_achievement(table.iloc[0])}"
    if len(table) > 1:
        text += f"; next is {table.index[1]}, which {_achievement(table.iloc[1])}"
    return [f"{text}.", *_evidence(finding_scores(runs), table.index[0], control)]


def _achievement(row: pd.Series) -> str:
    if row["no set"] == row["runs"]:
        return "found no set in time" if row["late"] else "found no set"
    text = f"reached the target in {row['successes']:,.0f} of {counted(row['runs'], 'run')}"
    figures = []
    if row["successes"]:
        figures.append(f"{row['time to target s']:.3g} s a success")
    if row["mean deviation %"]:
        figures.append(f"mean deviation {row['mean deviation %']:.3g}%")
    if row["no set"]:
        figures.append(f"no set in {counted(row['no set'], 'run')}")
    return f"{text} ({', '.join(figures)})"


def _evidence(scores: Mapping[str, pd.DataFrame], leader: str, control: str | None) -> list[str]:
    """What the tests say of the control, or else of the leader, against each other solver."""
    sentences = []
    for measure, table in scores.items():
        control = control if control in table else None
        pairs = statistics.wilcoxon(table, control)
        if pairs.empty:
            return []
        least = statistics.least_rows_for_significance(len(pairs))
        if len(table) < least:
            return [
                f"That is too little evidence: with {counted(len(table), 'instance')} no "
                f"difference can be significant by Wilcoxon's test, which takes at least {least}."
            ]
        subject = control or leader
        sentences.append(f"In {measure}, {subject} is {_standing(pairs, subject)}.")
    return [*sentences, "The test is Wilcoxon's."]


def _standing(pairs: pd.DataFrame, subject: str) -> str:
    ahead: list[str] = []
    behind: list[str] = []
    level: list[str] = []
    for pair in pairs[(pairs["first"] == subject) | (pairs["second"] == subject)].itertuples():
        is_first = pair.first == subject
        rival = pair.second if is_first else pair.first
        if pair.p_holm >= statistics.SIGNIFICANCE_LEVEL:
            level.append(rival)
        elif (pair.wins > pair.losses) == is_first:
            ahead.append(rival)
        else:
            behind.append(rival)
    groups = {
        "significantly ahead of": ahead,
        "significantly behind": behind,
        "not significantly different from": level,
    }
    return "; ".join(f"{words} {listed(rivals)}" for words, rivals in groups.items() if rivals)


def _warm_starts(runs: pd.DataFrame) -> list[str]:
    warm = measures.targeted_runs(runs[runs["warm start"] != ""])
    if warm.empty:
        return []
    labels = warm["label"].unique()
    text = f"Not ranked for finding: {listed(labels)}."
    if len(recorded := warm["start success"].dropna()):
        share = f"{recorded.sum():,.0f} of {counted(len(recorded), 'run')}"
        text += f" The start alone reached the target in {share}."
    return [text, "For a cold run, add the parameter warm_start=false, as in bnb:warm_start=false."]


def _conditions(runs: pd.DataFrame, shared: pd.DataFrame, campaign: Campaign) -> list[str]:
    instances = shared.drop_duplicates("instance")
    sentences = []
    if len(instances) < runs["instance"].nunique():
        sentences.append(
            f"This covers the {counted(len(instances), 'instance')} that all have run."
        )
    if count := instances["infeasible"].sum():
        sentences.append(f"Proved to have no feasible set: {counted(count, 'instance')}.")
    if count := (instances["best_known"].isna() & instances["reference"].notna()).sum():
        sentences.append(
            f"On {counted(count, 'instance')} without a published value, the reference is the best "
            "that any run found."
        )
    sentences += _other_objectives(instances["instance"], campaign)
    if target := target_in_words(campaign):
        sentences.append(f"The target is {target}.")
    if campaign.settings["max_iterations"] is not None and shared["solver"].nunique() > 1:
        sentences.append("Each solver counts iterations in its own unit, so their budgets differ.")
    return sentences


def _other_objectives(instances: pd.Series, campaign: Campaign) -> list[str]:
    """For max-min's benchmarks under the sum, which a user gets by naming no objective."""
    described = (campaign.members["instances"][name] for name in instances)
    summed = {each["set"] for each in described if each.get("objective") == "max-sum"}
    sets = sorted(summed & {entry.set for entry in entries("max-min")})
    if not sets:
        return []
    return [
        f"These runs take the sum; the published values of {listed(sets)} are for --objective max-min."
    ]


def _smallest(gaps: pd.Series) -> str:
    tied = gaps.index[np.isclose(gaps, gaps.min(), rtol=1e-6)]
    return f"{gaps.min():.3g}%, is that of {listed(tied)}"


def _by_label(table: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    labels = runs.groupby("solver")["label"].first()
    return table.set_index(table["solver"].map(labels).rename("label"))


def _time_scores(seconds: pd.DataFrame) -> pd.DataFrame:
    """Logarithms, so that the tests weigh ratios and not the longest instances. Never ranks last."""
    longest = seconds.replace(np.inf, np.nan).max().fillna(0).max()
    return -np.log(seconds.replace(np.inf, 2 * longest + 1e-3).clip(lower=_SHORTEST_SECONDS))
