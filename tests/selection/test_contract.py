"""What every selector promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from mdpkit import InputError
from mdpkit.registry import METHODS
from mdpkit.selection import MaxDivSelec
from mdpkit.selection.calling import as_selector, with_settings

VARIANTS = [
    *METHODS,
    "bdis:splitter=faiss",
    "ris:variant=2",
    "ris:variant=3",
    "random:by_class=false",
    "prototype-search:size=0.2",
]
X, Y = make_classification(240, 5, n_informative=3, n_classes=3, flip_y=0.05, random_state=0)
RNG = np.random.default_rng(0)
AWKWARD = {
    "constant and collinear": (np.column_stack([X[:, 0], 2 * X[:, 0], np.ones(240)]), Y),
    "a one-row class": (X, np.where(np.arange(240) == 7, 9, Y)),
    "more features than rows": (RNG.normal(size=(12, 60)), np.arange(12) % 2),
    "equal rows, different labels": (np.zeros((20, 2)), np.arange(20) % 2),
    "one class": (X[:30], np.zeros(30)),
    "separate blobs": (X + 100 * Y[:, None], Y),
    "three rows": (X[:3], [0, 0, 1]),
}


@pytest.fixture(params=VARIANTS)
def selector(request):
    return with_settings(as_selector(request.param), random_state=0)


def test_it_returns_rows_of_its_input_and_leaves_that_alone(selector):
    frozen = X.copy()
    frozen.flags.writeable = False
    kept_X, kept_y = selector.fit_resample(frozen, Y)
    kept = selector.sample_indices_
    assert (np.diff(kept) > 0).all()
    assert 3 <= len(kept) < len(X)
    assert (kept_X == X[kept]).all()
    assert (kept_y == Y[kept]).all()


def test_a_dataframe_keeps_its_index_and_dtypes(selector):
    frame = (
        pd.DataFrame(X, index=np.arange(240)[::-1] * 2)
        .astype({0: "float32"})
        .assign(count=pd.array(Y, "Int64"), flag=X[:, 0] > 0)
    )
    labels = pd.Series(np.array(["ås", "b", "c"])[Y], frame.index, "category", "kind")
    kept_X, kept_y = selector.fit_resample(frame, labels)
    pd.testing.assert_frame_equal(kept_X, frame.iloc[selector.sample_indices_])
    pd.testing.assert_series_equal(kept_y, labels.iloc[selector.sample_indices_])


def test_clones_pickles_and_threads_give_the_same_rows(selector):
    kept = selector.fit(X, Y).sample_indices_.tolist()
    assert pickle.loads(pickle.dumps(selector)).sample_indices_.tolist() == kept
    assert clone(selector).fit(X.tolist(), Y.astype(str)).sample_indices_.tolist() == kept
    assert with_settings(selector, n_jobs=2).fit(X, Y).sample_indices_.tolist() == kept


def test_in_a_pipeline_under_a_grid_search(selector):
    pipeline = Pipeline([("select", selector), ("knn", KNeighborsClassifier(1))])
    search = GridSearchCV(
        pipeline, {"select__keep_classes": [True]}, cv=2, error_score="raise"
    ).fit(X, Y)
    fitted = search.best_estimator_
    assert fitted["knn"].n_samples_fit_ == len(fitted["select"].sample_indices_)
    assert search.best_score_ > 0.4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_loses_no_class_and_prints_nothing(selector, case, capfd):
    features, labels = AWKWARD[case]
    assert set(selector.fit_resample(features, labels)[1]) == set(labels)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (pd.DataFrame({"a": [1, None]}), [0, 1], "row 1, column 'a'.*dropna"),
        ([[1, 2], [np.nan, 3]], [0, 1], "row 1, column 0.*missing"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), [0, 1], "row 0, column 'b' is 'x'; encode"),
        (sparse.eye(2), [0, 1], "sparse"),
        ([[1], [2]], [0.5, 1.5], "continuous"),
        ([[1], [2]], ["a", None], "label of row 1"),
        ([[1], [2]], [0], "each of 2 rows"),
    ],
)
def test_bad_input(selector, features, labels, message):
    with pytest.raises(InputError, match=message):
        selector.fit_resample(features, labels)


@pytest.mark.parametrize("alpha", [-0.1, 1, 25, float("nan"), "half"])
def test_alpha_outside_its_range(alpha):
    with pytest.raises(InputError, match="alpha"):
        MaxDivSelec(alpha).fit(X, Y)
