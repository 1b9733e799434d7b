"""What a report says of a campaign of solvers."""

import numpy as np
import pandas as pd

from mdpkit.benchmark.store import Campaign, as_frame
from mdpkit.benchmark.tables import Contents, Picture, Table, failures_table, significance_tables
from mdpkit.model.budget import VALUE_TOLERANCE, reaches
from mdpkit.plots import style
from mdpkit.plots.profiles import plot_gap_curves, plot_performance_profile, plot_time_to_target

_SLACK_SECONDS = 0.05
_NOTE = (
    "Gaps are from each instance's best known value or, where it has none, from the best that any "
    "run found; a success reaches that value. Time to target is all the seconds spent before "
    "success or giving up, failed runs included, divided by the successes. Bound gap is how far "
    "a run's own bound lay above its objective."
)


def contents(campaign: Campaign) -> Contents:
    runs = scored_runs(campaign)
    cells = _per_instance(runs)
    details = [
        Table(
            "instances",
            "Each instance",
            _instance_table(cells),
            in_full=("reference", "best", "bound"),
        )
    ]
    if runs["set"].nunique() > 1:
        details.insert(0, Table("sets", "Each set", summary(runs, ["set", "solver"])))

    def by_solver(column: str) -> pd.DataFrame:
        return cells[column].unstack("solver", sort=False)

    if runs["solver"].nunique() > 1:
        best = by_solver("best").add_prefix("best of ")
        best.insert(0, "reference", by_solver("reference").max(axis=1))
        details.append(Table("best", "Side by side", best.reset_index(), in_full=tuple(best)))
    # A solver that failed or missed an instance ranks last on it.
    for name, what, column in (
        ("gap", "mean gap", "mean gap %"),
        ("time", "time to target", "time to target s"),
    ):
        costs = by_solver(column).replace(np.inf, np.nan)
        worst = 2 * costs.abs().max().fillna(0).max() + 1
        attempted = by_solver("runs").notna()
        details += significance_tables(
            name, what, -costs.fillna(worst).where(attempted), "instances"
        )
    details += failures_table(runs, ["instance", "solver"])

    records = cells[cells["new best"] > 0].reset_index()
    alerts = [
        f"New best known value: {row['solver']} reached {row['best']:.12g} on {row['instance']}, "
        f"above {row['reference']:.12g}."
        for row in records.to_dict("records")
    ]
    alerts += _unequal_terms(runs, cells, campaign.settings["time_limit"])
    overview = Table("summary", "Summary", summary(runs, ["solver"]), _NOTE)
    return Contents(
        "Solver comparison",
        overview,
        _pictures(runs, by_solver("time to target s")),
        details,
        ["solver", "instances", "matched", "proved", "mean gap %", "time to target s"],
        alerts,
    )


def scored_runs(campaign: Campaign) -> pd.DataFrame:
    """The runs, with each one's reference, shortfall (in percent), success and seconds spent."""
    runs = as_frame(campaign)
    numbers = ["objective", "bound", "gap", "seconds", "best_known"]
    runs[numbers] = runs[numbers].astype(float)
    runs["reference"] = runs["best_known"].fillna(
        runs.groupby("instance")["objective"].transform("max")
    )
    size = runs["reference"].abs()
    lead = runs["objective"] - runs["reference"]
    runs["success"], runs["new best"] = (
        lead >= -VALUE_TOLERANCE * size,
        lead > VALUE_TOLERANCE * size,
    )
    runs["shortfall"] = (-100 * lead / size.replace(0, 1)).mask(
        runs["success"] & ~runs["new best"], 0.0
    )
    runs["proved"], runs["failed"] = runs["status"] == "optimal", runs["status"] == "failed"

    def spent(run: pd.Series) -> float:
        times = (at for at, value, _ in run["trace"] or () if reaches(value, run["reference"]))
        return next(times, run["seconds"])

    charge = campaign.settings["time_limit"] or runs["seconds"].max()
    runs["spent"] = runs.apply(spent, axis=1).fillna(charge)
    return runs


def summary(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = runs.groupby(keys, sort=False)
    instances = runs.groupby([*keys, "instance"], sort=False)
    each = instances.agg(
        best=("shortfall", "min"),
        matched=("success", "any"),
        proved=("proved", "any"),
        improved=("new best", "any"),
    ).groupby(keys, sort=False)
    table = {
        "instances": each.size(),
        "matched": each["matched"].sum(),
        "proved": each["proved"].sum(),
        "improved": each["improved"].sum(),
        "runs": groups.size(),
        "successes": groups["success"].sum(),
        "failed": groups["failed"].sum(),
        "best gap %": each["best"].mean(),
        "mean gap %": groups["shortfall"].mean(),
        "bound gap %": 100 * groups["gap"].mean(),
        "time to target s": groups["spent"].sum() / groups["success"].sum(),
    }
    return pd.DataFrame(table).reset_index()


def _unequal_terms(runs: pd.DataFrame, cells: pd.DataFrame, limit: float | None) -> list[str]:
    alerts = []
    if len(cells) < runs["instance"].nunique() * runs["solver"].nunique():
        alerts.append("Not every solver has run on every instance, so their means do not compare.")
    if limit is not None:
        late = runs[runs["time_to_best"].astype(float) > 1.1 * limit + _SLACK_SECONDS]
        alerts += [
            f"In {len(seconds):,} runs, {solver} gave its best set after the time limit of "
            f"{limit:g} s, as late as {seconds.max():.3g} s. Those sets are counted."
            for solver, seconds in late.groupby("solver", sort=False)["time_to_best"]
        ]
    return alerts


def _per_instance(runs: pd.DataFrame) -> pd.DataFrame:
    cells = runs.groupby(["instance", "solver"], sort=False).agg(
        **{
            "reference": ("reference", "first"),
            "best": ("objective", "max"),
            "bound": ("bound", "min"),
            "best gap %": ("shortfall", "min"),
            "mean gap %": ("shortfall", "mean"),
            "runs": ("seed", "size"),
            "successes": ("success", "sum"),
            "proofs": ("proved", "sum"),
            "new best": ("new best", "sum"),
            "time to target s": ("spent", "sum"),
            "mean run s": ("seconds", "mean"),
        }
    )
    cells["time to target s"] /= cells["successes"]
    return cells


def _instance_table(cells: pd.DataFrame) -> pd.DataFrame:
    table = cells.drop(columns="new best").reset_index()
    if cells["new best"].any():
        table["remark"] = np.where(cells["new best"] > 0, "new best known", "")
    return table


def _pictures(runs: pd.DataFrame, times: pd.DataFrame) -> list[Picture]:
    groups = dict(list(runs.groupby("solver", sort=False)))
    hit_times = {
        name: group["spent"].where(group["success"], np.inf).to_numpy()
        for name, group in groups.items()
    }

    def gaps(trace: list, reference: float) -> np.ndarray:
        seconds, values = np.array([point[:2] for point in trace]).T
        return np.column_stack(
            [seconds, np.maximum(0, 100 * (reference - values) / (abs(reference) or 1))]
        )

    curves = {
        name: [gaps(*run) for run in zip(group["trace"], group["reference"], strict=True) if run[0]]
        for name, group in groups.items()
    }
    drawings = [
        (
            "time-to-target",
            "The share of runs that have reached the target by each time.",
            plot_time_to_target,
            hit_times,
        ),
        (
            "convergence",
            "The mean gap over time, once all of a solver's runs have a set.",
            plot_gap_curves,
            curves,
        ),
        (
            "profile",
            "The share of instances on which a solver is within a factor of the fastest to the target.",
            plot_performance_profile,
            times,
        ),
    ]
    pictures = []
    for name, caption, draw, data in drawings:
        figure, (ax,) = style.panels(size=(5, 4))
        draw(data, ax)  # type: ignore[operator]
        pictures.append(Picture(name, caption, figure))
    return pictures
