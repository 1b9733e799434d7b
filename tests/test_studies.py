"""The papers' studies run, and meet the printed figures that they should."""

import numpy as np
import pytest

from experiments import chen, rivals, ton
from mdpkit.benchmark import load_dataset


@pytest.mark.parametrize("study", [ton, chen, rivals], ids=lambda study: study.__name__)
def test_quick_mode_writes_a_page_with_its_figures(study, tmp_path):
    study.main(["--quick", str(tmp_path)])
    (page,) = (path.read_text(encoding="utf-8") for path in tmp_path.glob("*.md"))
    figures = [path.name for path in tmp_path.glob("*.png")]
    assert "iris" in page or "drop3" in page
    assert len(figures) == page.count("![") == sum(f"({name})" in page for name in figures)


def test_wilson_editing_keeps_the_labels_as_they_were():
    iris = load_dataset("iris")
    names = np.array(["setosa", "versicolor", "virginica"])[np.unique_inverse(iris.y)[1]]
    editing = rivals.WilsonEditing(sampling_strategy="all", kind_sel="mode")
    _, kept = editing.fit_resample(iris.X, names)
    assert kept.tolist() == names[editing.sample_indices_].tolist()


def test_table_2_of_ton_et_al(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("MDPKIT_DATA", str(shared))
    ours = ton.table_2(list(ton.PRINTED), tmp_path)
    for name, printed in ton.PRINTED.items():
        assert ours.loc[name].tolist() == pytest.approx(printed.table_2, abs=0.003), name


def test_bdis_on_moons_and_circles(tmp_path):
    data = {name: load_dataset(name) for name in ("moons", "circles")}
    runs = chen.cross_validated(data, ["BDIS"], tmp_path, classifiers="knn", jobs=1)
    assert runs.groupby("dataset")["effectiveness"].mean().to_dict() == pytest.approx(
        {"moons": 0.935, "circles": 0.903}, abs=0.02
    )
