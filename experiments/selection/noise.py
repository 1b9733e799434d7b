"""Selection under label noise, on ten data sets. The figures are `evaluate`'s own."""

from experiments.common import RESULTS
from experiments.reports import kept_report, opening, with_caption
from experiments.saved_runs import campaign_folder
from mdpkit.benchmark import evaluate

DATASETS = [
    *("iris", "seeds", "dermatology", "ionosphere", "breast_cancer_wisconsin", "mammographic"),
    *("contraceptive", "banana", "moons", "circles"),
]
METHODS = ["maxdiv:size=0.25|0.5|0.75", "guided:estimator=knn,size=0.1|0.25", "bdis", "drop3"]
LEVELS = [0, 0.1, 0.2]
PICTURES = {
    "noise-1-knn": "Accuracy against the noise",
    "tradeoff-1-knn-noise20": "Accuracy against reduction, with 20% noise",
    "ranks-accuracy-1-knn-noise20": "Mean ranks with 20% noise",
}


def section() -> list[str]:
    folder = campaign_folder("noise")
    evaluate(DATASETS, METHODS, folder, label_noise=LEVELS)
    contents = kept_report(folder, RESULTS / "noise", [f"{name}.png" for name in PICTURES])
    tables = {table.name: table for table in contents.tables}
    return [
        "## Under label noise",
        "One campaign on ten data sets, with 3-NN under stratified 5-fold cross-validation. Only training labels are "
        "flipped. The defaults of `guided` were chosen on banana, among others. All that follows is "
        "from the campaign's report, which also has a document for `pdflatex`.",
        *opening(contents),
        *with_caption(tables["flipped"]),
        *with_caption(tables["paper-accuracy-1-knn-noise20"]),
        *(f"![{text}](noise/{name}.png)" for name, text in PICTURES.items()),
    ]
