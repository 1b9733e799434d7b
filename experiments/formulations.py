"""Every formulation, cold, on samples of GKD-a, GKD-b and SOM-a. The figures are `compare`'s own."""

from experiments.common import RESULTS
from experiments.reports import kept_report, opening, with_caption
from experiments.saved_runs import campaign_folder
from mdpkit.benchmark import compare

# Each set has five instances of a size. These are the first of four sizes, chosen before any run.
SAMPLE = {"GKD-a": (31, 41, 51, 56), "GKD-b": (6, 11, 16, 21), "SOM-a": (1, 6, 11, 16)}
OURS = {
    "max-sum": ["quadratic", "milp-pairwise", "milp-star", "milp-glover", "milp-cuts", "bnb"],
    "max-min": ["milp-kuo", "milp-threshold", "bnb"],
}
OF_THE_COURSE = [
    "triangular=milp:model=models.formulation.triangular,warm_start=false",
    "pairwise+degrees=milp-pairwise:cuts=models.inequality.degrees,warm_start=false",
]
TIME_LIMIT = 5
PICTURES = {"time-to-proof": "Time to proof", "ranks-proof": "Mean ranks by time to proof"}


def study(objective: str) -> list[str]:
    """Run or resume one objective's campaign, and give its part of the page."""
    folder = campaign_folder(f"formulations-{objective}")
    solvers = [f"{solver}={solver}:warm_start=false" for solver in OURS[objective]]
    compare(
        [f"{name}_{number}" for name, numbers in SAMPLE.items() for number in numbers],
        solvers + (OF_THE_COURSE if objective == "max-sum" else []),
        folder,
        time_limit=TIME_LIMIT,
        read_options={"objective": objective},
    )
    files = ["instances.csv", *(f"{name}.png" for name in PICTURES)]
    contents = kept_report(folder, RESULTS / "formulations" / objective, files)
    tables = {table.name: table for table in contents.tables}
    return [
        f"## {objective.capitalize()}",
        *opening(contents),
        *with_caption(tables["proving"]),
        *with_caption(tables["paper-proof"]),
        *with_caption(tables["paper-root-gap"]),
        *(f"![{text}](formulations/{objective}/{name}.png)" for name, text in PICTURES.items()),
        tables["finding"].markdown(),
        f"[instances.csv](formulations/{objective}/instances.csv) has each instance.",
    ]


def section() -> list[str]:
    sample = "; ".join(f"{name} {', '.join(map(str, each))}" for name, each in SAMPLE.items())
    parts = [
        f"Every solver runs with `warm_start=false`, on one thread, for at most "
        f"{TIME_LIMIT} s, with one seed. The instances are {sample}. "
        "The linear models go to HiGHS and the quadratic one to SCIP, so that row also compares "
        "solvers. The native `bnb` stands beside them for scale. `milp-cuts` is a hybrid: native "
        "code fixes items, finds sets and chooses the first tangents, and its root gap is that of "
        "the core left. A model's time includes building it and solving its relaxation. "
        "`triangular` and `pairwise+degrees` are the model and the cut of "
        "[the course](../../models/README.md). All that follows is from the campaigns' reports, "
        "which also have a document for `pdflatex`."
    ]
    for objective in OURS:
        parts += study(objective)
    return parts
