"""Each method's lead over random rows of the same size, and whether it is significant."""

import pandas as pd

from mdpkit.benchmark import statistics
from mdpkit.benchmark.campaign.store import Campaign
from mdpkit.benchmark.selectors.folds import SCORINGS
from mdpkit.benchmark.statistics import Estimate

OVER_FOLDS = "corrected t-test over folds"
OVER_DATASETS = "Wilcoxon's test over data sets"
_LEAST_DATASETS_TO_PAIR = 10  # With fewer, a test over data sets has too little power.
_MEASURES = [
    *SCORINGS,
    *(f"random_{scoring}" for scoring in SCORINGS),
    *("reduction", "effectiveness", "selection_seconds", "training_seconds"),
]
_COLUMNS = ["classifier", "method", "reduction", "score", "random", "lead", "error"]
_COLUMNS += ["wins", "ties", "losses", "unpaired", "p", "test"]


def scored_runs(campaign: Campaign) -> pd.DataFrame:
    """The runs, with every measure as a float that is NaN where the run failed or lacks it."""
    runs = campaign.frame()
    runs["failed"] = runs["status"] != "ok"
    runs[_MEASURES] = runs.reindex(columns=_MEASURES).astype(float).mask(runs["failed"])
    sizes = {name: about["rows"] for name, about in campaign.members["datasets"].items()}
    runs["test_ratio"] = runs["dataset"].map(sizes) / runs["rows"].astype(float) - 1
    return runs.sort_values("classifier", key=lambda names: names.factorize()[0], kind="stable")


def estimate(runs: pd.DataFrame, column: str) -> Estimate:
    """The mean of `column` over the runs of one method and classifier, with its error."""
    datasets = runs.dropna(subset=column).groupby("dataset", sort=False)
    if not datasets.ngroups:
        return Estimate(*[float("nan")] * 3)
    return statistics.mean_over_folds(
        (own[column].to_numpy(), own["test_ratio"].mean()) for _, own in datasets
    )


def leads(runs: pd.DataFrame, scoring: str) -> pd.DataFrame:
    """A row for each classifier and method that has scores of random rows.

    `lead` is positive where the method is better. `wins`, `ties` and `losses` count data sets, and
    `unpaired` the folds that lack either score. `p` is corrected for the classifier's methods.
    """
    sign = -1 if scoring == "rmse" else 1
    runs = runs.assign(score=runs[scoring], random=runs[f"random_{scoring}"])
    runs["lead"] = (sign * (runs["score"] - runs["random"])).round(12)
    rows = []
    for (classifier, method), own in runs.groupby(["classifier", "method"], sort=False):
        paired = own.dropna(subset="lead")
        if not paired.empty:
            facts = {"classifier": classifier, "method": method, "unpaired": len(own) - len(paired)}
            rows.append(facts | _lead(paired))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    table["p"] = table.groupby("classifier")["p"].transform(statistics.holm)
    return table


def _lead(paired: pd.DataFrame) -> dict[str, object]:
    datasets = paired.groupby("dataset")
    means = datasets[["reduction", "score", "random", "lead"]].mean()
    by_dataset = means["lead"].round(12)
    has_single_split = datasets.size().min() == 1 and len(means) > 1
    if len(means) >= _LEAST_DATASETS_TO_PAIR or has_single_split:
        p = statistics.signed_rank_p(by_dataset.to_numpy())
        test = {"error": by_dataset.sem(), "p": p, "test": OVER_DATASETS}
    else:
        over_folds = estimate(paired, "lead")
        test = {"error": over_folds.error, "p": over_folds.p, "test": OVER_FOLDS}
    counts = {
        "wins": (by_dataset > 0).sum(),
        "ties": (by_dataset == 0).sum(),
        "losses": (by_dataset < 0).sum(),
    }
    return means.mean().to_dict() | counts | test
