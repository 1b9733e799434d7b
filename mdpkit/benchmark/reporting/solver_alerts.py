"""What a reader of a solver comparison must not overlook."""

import pandas as pd

from mdpkit._support.words import counted
from mdpkit.benchmark.campaign.store import Campaign
from mdpkit.benchmark.reporting.contents import environment_alerts
from mdpkit.benchmark.solvers.given_values import GIVEN
from mdpkit.benchmark.solvers.scoring import UNRECORDED
from mdpkit.model.budget import reaches


def solver_alerts(runs: pd.DataFrame, everyone: pd.DataFrame, campaign: Campaign) -> list[str]:
    """The alerts on `runs`. `everyone` also has the runs of solvers that the report leaves out."""
    return [
        *_failures(runs),
        *_refutations(runs, everyone, campaign),
        *_impossible_values(runs, campaign),
        *_records(runs, campaign),
        *_borrowed_bounds(runs),
        *_unequal_terms(runs),
        *_extensions(runs),
        *_cuts_beside_ranks(runs, campaign),
        *_programs(runs, campaign),
        *_overruns(runs, campaign.settings["time_limit"]),
        *environment_alerts(campaign),
    ]


def _failures(runs: pd.DataFrame) -> list[str]:
    """A model that is seen to be wrong on one instance may be wrong unseen on the others."""
    return [
        f"{label} failed in {counted(len(own), 'run')}, so doubt its other results. The first, on "
        f"{own['instance'].iloc[0]}: {own['error'].iloc[0]}."
        for label, own in runs[runs["failed"]].groupby("label", sort=False)
    ]


def _refutations(runs: pd.DataFrame, everyone: pd.DataFrame, campaign: Campaign) -> list[str]:
    alerts = []
    for label, own in runs[runs["refuted"] | runs["root refuted"]].groupby("label", sort=False):
        run = own.iloc[0]
        if not run["refuted"]:
            claim = f"that the root bound is {run['root_bound']:.12g}"
        elif run["status"] == "infeasible":
            claim = "that there is no feasible set"
        elif run["status"] == "optimal":
            claim = f"that {run['returned']:.12g} is optimal"
        else:
            claim = f"that no set exceeds {run['returned bound']:.12g}"
        alerts.append(
            f"Refuted: on {run['instance']}, {label} claimed {claim}, but "
            f"{_witness(run, everyone, campaign)}. Such claims do not count; it made them in "
            f"{counted(len(own), 'run')}."
        )
    return alerts


def _witness(run: pd.Series, everyone: pd.DataFrame, campaign: Campaign) -> str:
    is_higher = run["best_known"] - run["rounding"] > run["best found"] and not run["doubtful"]
    if pd.isna(run["best found"]) or is_higher:
        is_verified = _reference(campaign, run["instance"]).get("verified", True)
        doubt = "" if is_verified else " (matched by the instance's name only)"
        if _reference(campaign, run["instance"]).get("status") == GIVEN:
            doubt = " (your own; check that it is for this m and objective)"
        return f"the reference value is {run['best_known']:.12g}{doubt}"
    rivals = everyone[everyone["instance"] == run["instance"]]
    if run["extension"]:
        rivals = rivals[rivals["extension"] == run["extension"]]
    best = rivals.loc[rivals["returned"].idxmax()]
    return f"{best['label']} found a set worth {best['returned']:.12g}"


def _impossible_values(runs: pd.DataFrame, campaign: Campaign) -> list[str]:
    alerts = []
    bounded = runs[runs["own bound"] & (runs["extension"] == "")].dropna(subset="bound")
    for run in bounded.sort_values("bound").drop_duplicates("instance").to_dict("records"):
        published = campaign.members["instances"][run["instance"]].get("published", {})
        alerts += [
            f"On {run['instance']}, the published value of {rival}, {given[0]:.12g}, exceeds "
            f"{run['label']}'s bound of {run['bound']:.12g}. Check it before you use the table of "
            "best values."
            for rival, given in published.items()
            if given and not reaches(run["bound"], given[0] - given[1])
        ]
    return alerts


def _records(runs: pd.DataFrame, campaign: Campaign) -> list[str]:
    alerts = []
    for (instance, _), own in runs[runs["record"]].groupby(["instance", "solver"], sort=False):
        run = own.loc[own["returned"].idxmax()]
        start = f" It had a {run['warm start']} start." if run["warm start"] else ""
        fact = (
            f"{run['solver']} reached {run['returned']:.12g} on {instance}, "
            f"above {run['reference']:.12g}.{start}"
        )
        reference = _reference(campaign, instance)
        if reference.get("status") == GIVEN:
            alerts.append(f"Better than your value from {reference['source']}: {fact}")
        elif reference.get("status") == "published":
            alerts.append(f"Better than the best of {reference['source']}, if not of all: {fact}")
        elif reference.get("status") == "optimal":
            alerts.append(f"{fact} That value is listed as optimal, so check the instance's data.")
        else:
            alerts.append(f"New best known value: {fact}")
    return alerts


def _borrowed_bounds(runs: pd.DataFrame) -> list[str]:
    fallbacks = runs[runs["fallback"]].groupby("label", sort=False).size()
    unrecorded = runs[runs["bound_source"] == UNRECORDED].groupby("label", sort=False).size()
    alerts = [
        f"In {counted(count, 'run')}, {label} reported a general fallback bound in place of its own."
        for label, count in fallbacks.items()
    ]
    alerts += [
        f"In {counted(count, 'run')}, the bound of {label} may be a general fallback, which "
        "campaigns of format 1 do not record."
        for label, count in unrecorded.items()
    ]
    return [f"{alert} Those bounds do not count." for alert in alerts]


def _unequal_terms(runs: pd.DataFrame) -> list[str]:
    alerts = []
    solvers = runs.groupby("extension")["solver"].transform("nunique")
    if (runs.groupby(["extension", "instance"])["solver"].transform("nunique") < solvers).any():
        alerts.append("Not every solver has run on every instance, so their means do not compare.")
    for label, own in runs.groupby("label", sort=False):
        refused = own[own["status"] == "refused"]
        if not refused.empty:
            instances = counted(refused["instance"].nunique(), "instance")
            effect = "and is left out" if len(refused) == len(own) else "which count as misses"
            alerts.append(f"{label} refused {instances}, {effect}: {refused['error'].iloc[0]}.")
    return alerts


def _extensions(runs: pd.DataFrame) -> list[str]:
    return [
        f"{run['solver']} adds constraints of its own, so it solves another problem and is judged apart."
        + ("" if run["has target"] else " No other solver adds them, so it has no target to reach.")
        for run in runs[runs["extension"] != ""].drop_duplicates("solver").to_dict("records")
    ]


def _cuts_beside_ranks(runs: pd.DataFrame, campaign: Campaign) -> list[str]:
    solvers = campaign.members["solvers"]
    identities = {name: solvers[name]["identity"] for name in runs["solver"].unique()}
    kuo = {name: "cuts=" in text for name, text in identities.items() if "model='kuo'" in text}
    is_on_distances = any(text.startswith("MILP(model=kuo") for text in identities.values())
    if len(set(kuo.values())) < 2 or is_on_distances:
        return []
    return [
        "Without cuts, milp-kuo solves its model on the distances' ranks, which is quicker. So only "
        "the root gaps tell what the cuts do. To compare nodes and times, add the solver "
        "milp:model=mdpkit.formulations.kuo."
    ]


def _programs(runs: pd.DataFrame, campaign: Campaign) -> list[str]:
    untimed = runs[runs["reading_seconds"].isna() & runs["returned"].notna()]
    return [
        f"In {counted(count, 'run')}, the time of {name} includes starting and reading its instance, "
        "which other solvers get in memory. To take that off, have it print and flush a line `ready` once it "
        "has read, and --rerun it."
        for name, count in untimed.groupby("solver", sort=False).size().items()
        if campaign.members["solvers"][name]["identity"].startswith("Command(")
    ]


def _overruns(runs: pd.DataFrame, limit: float | None) -> list[str]:
    alerts = []
    for is_late, column, what in (
        ("late set", "time_to_best", "best set"),
        ("late proof", "time_to_proof", "proof"),
    ):
        alerts += [
            f"In {counted(len(seconds), 'run')}, {label} gave its {what} after the time limit of "
            f"{limit:g} s, as late as {seconds.max():.3g} s. Only what it had at the limit counts."
            for label, seconds in runs[runs[is_late]].groupby("label", sort=False)[column]
        ]
    return alerts


def _reference(campaign: Campaign, instance: str) -> dict:
    return campaign.members["instances"][instance].get("reference") or {}
