"""`mdpkit evaluate`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mdpkit._support.arguments import one_of
from mdpkit.cli import options as opt
from mdpkit.cli.reading import open_labelled, reads_training_set
from mdpkit.cli.report import Rerun, Scoring, campaign
from mdpkit.errors import InputError

if TYPE_CHECKING:
    from mdpkit.io.options import ReadOptions

_CLASSIFIER_HELP = "Once for each: knn (the default), svm, forest, or an estimator's import path."
_NOISE_HELP = "The share of training labels to flip. 0,0.1,0.2 runs each level."
_RANDOM_HELP = "Also train on random rows, as many of each class as a method keeps."


@reads_training_set
def command(
    tables: Annotated[list[Path], typer.Argument(help="Files, or names such as iris and moons.")],
    method: Annotated[
        list[str], typer.Option(help=f"Once for each: {opt.METHOD_HELP}", metavar="NAME")
    ],
    out: opt.Out,
    label: Annotated[str | None, typer.Option(help=opt.LABEL_HELP, metavar="COLUMN")] = None,
    classifier: Annotated[
        list[str] | None, typer.Option(help=_CLASSIFIER_HELP, metavar="NAME")
    ] = None,
    folds: Annotated[int, typer.Option(help="Of stratified cross-validation.", metavar="N")] = 5,
    repeats: Annotated[int, typer.Option(help="With new folds each time.", metavar="N")] = 1,
    scale: opt.Scale = "standard",
    label_noise: Annotated[list[str] | None, typer.Option(help=_NOISE_HELP, metavar="P")] = None,
    random_baseline: Annotated[bool, typer.Option(help=_RANDOM_HELP)] = True,
    scoring: Scoring = None,
    seed: opt.Seed = 0,
    *,
    reading: "ReadOptions",
    drop_missing: opt.DropMissing = False,
    as_classes: opt.AsClasses = False,
    timeout: opt.Timeout = None,
    retry_failed: opt.RetryFailed = False,
    rerun: Rerun = None,
    jobs: opt.Jobs = 1,
    scheduler: opt.Scheduler = None,
) -> None:
    """Cross-validate selection methods against random rows and all rows, and report."""
    from mdpkit.benchmark import evaluate, load_dataset
    from mdpkit.benchmark.campaign.naming import unique
    from mdpkit.benchmark.selectors.folds import SCORINGS

    def open_dataset(path: Path) -> Any:
        if not (path.exists() or path.suffix or len(path.parts) > 1):
            if reading.columns:
                raise InputError(f"{path} is a named data set, and takes no --columns")
            return load_dataset(path.name)
        if label is None:
            raise InputError(f"{path}: name its column of classes with --label")
        data = open_labelled(path, label, reading, drop_missing)
        return data.X, data.labels(as_classes)

    levels = [_noise_level(text) for text in ",".join(label_noise or ["0"]).split(",")]
    datasets = unique("data set", [(path.stem, open_dataset(path)) for path in tables])
    with campaign(out, rerun, scoring and one_of("scoring", scoring, SCORINGS)):
        evaluate(
            datasets,
            method,
            out,
            classifiers=classifier or "knn",
            folds=folds,
            repeats=repeats,
            scale=scale or "standard",
            label_noise=levels,
            seed=seed,
            timeout=timeout,
            retry_failed=retry_failed,
            rerun=rerun or (),
            jobs=jobs,
            scheduler=scheduler,
            random_baseline=random_baseline,
        )


def _noise_level(text: str) -> float:
    with suppress(ValueError):
        level = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
        if 0 <= level < 1 or "%" in text or "." in text:  # A bare 1 may be the end of "0,1".
            return level
    raise InputError(f"--label-noise takes shares, such as 0.1, 10% or 0,0.1,0.2; not {text!r}")
