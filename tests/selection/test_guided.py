"""GuidedSelection, with classifiers of every kind."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from mdpkit import InputError
from mdpkit.selection import GuidedSelection, RandomRemoval, guide, guided
from mdpkit.selection.classifiers import margins

MOONS, SIDES = make_moons(400, noise=0.15, random_state=0)


def kept_by(estimator, X=MOONS, y=SIDES, size=40, **options):
    selector = GuidedSelection(estimator, size, random_state=0, **({"rounds": 4} | options))
    return selector.fit(X, y).sample_indices_


@pytest.mark.parametrize(
    "estimator", [SVC(), RandomForestClassifier(15, random_state=0)], ids=["svm", "forest"]
)
def test_it_beats_random_rows_on_unseen_digits(estimator):
    X, y = load_digits(return_X_y=True)

    def accuracy(kept):
        return estimator.fit(X[::2][kept], y[::2][kept]).score(X[1::2], y[1::2])

    draws = [RandomRemoval(0.9, random_state=seed).fit(X[::2], y[::2]) for seed in range(3)]
    random = np.mean([accuracy(draw.sample_indices_) for draw in draws])
    assert accuracy(kept_by(estimator, X[::2], y[::2], 89, rounds=6)) > random + 0.03


def test_flipped_labels_are_left_out():
    is_flipped = np.random.default_rng(0).random(400) < 0.15
    assert is_flipped[kept_by(SVC(), y=SIDES ^ is_flipped)].mean() < 0.1


def test_an_svms_margin_is_its_worst_duel():
    X, y = load_digits(n_class=4, return_X_y=True)
    X, y = X[:120], y[:120]
    leads = np.full((120, 4), np.inf)
    for low, high in combinations(range(4), 2):
        duel = SVC(gamma=1e-3, tol=1e-6).fit(X[np.isin(y, (low, high))], y[np.isin(y, (low, high))])
        leads[y == high, low] = duel.decision_function(X[y == high])
        leads[y == low, high] = -duel.decision_function(X[y == low])
    found = margins(SVC(gamma=1e-3, tol=1e-6, decision_function_shape="ovo").fit(X, y), X, y)
    assert found.values == pytest.approx(leads.min(axis=1), abs=1e-4)
    assert leads[np.arange(120), found.rivals] == pytest.approx(found.values, abs=1e-4)


@pytest.mark.parametrize(
    "estimator",
    [
        "logistic:C=10",
        GaussianNB(),
        KNeighborsClassifier(15),  # It cannot be used on the first rounds' few rows.
        CalibratedClassifierCV(SVC(), cv=2),
        SVC(class_weight={"left": 2, "right": 1}, break_ties=True),
        make_sampling_pipeline(StandardScaler(), RandomOverSampler(), make_pipeline(SVC())),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_any_classifier_gives_the_size(estimator):
    assert len(set(kept_by(estimator, y=np.array(["left", "right"])[SIDES]))) == 40


def test_the_estimator_is_cloned_and_seeded():
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(3))
    before = repr(pipeline)
    assert kept_by(pipeline).tolist() == kept_by(clone(pipeline)).tolist()
    assert repr(pipeline) == before
    assert not hasattr(pipeline[0], "mean_")


def test_a_pipeline_measures_in_the_features_that_its_classifier_sees():
    pipeline = make_pipeline(StandardScaler(), SVC())
    assert kept_by(pipeline, MOONS * [1, 1024]).tolist() == kept_by(pipeline).tolist()


def test_texts_categories_and_gaps():
    rng = np.random.default_rng(0)
    texts = [f"{['cat', 'dog'][side]} word{rng.integers(30)}" for side in SIDES]
    towns = pd.DataFrame({"x": MOONS[:, 0], "town": [f"t{k}" for k in rng.integers(0, 150, 400)]})
    encoding = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    gaps = np.where(rng.random((400, 1)) < [0, 0.2], np.nan, MOONS)
    for estimator, X in [
        (make_pipeline(TfidfVectorizer(), LogisticRegression()), texts),
        (make_pipeline(encoding, LogisticRegression()), towns),
        (DecisionTreeClassifier(), gaps),
    ]:
        assert len(set(kept_by(estimator, X))) == 40


@pytest.mark.filterwarnings("ignore:class . keeps only")
@pytest.mark.parametrize(("size", "count"), [(2, 2), (3, 3), (399, 399), (1.0, 400), (0.001, 2)])
def test_every_size(size, count):
    assert len(set(kept_by(None, size=size))) == count


def test_on_many_rows_no_fit_and_no_round_sees_them_all(monkeypatch):
    monkeypatch.setattr(guide, "_PARAMETERS", guide.GuideParameters(screening_rows=50))
    monkeypatch.setattr(guided, "_PARAMETERS", guided.GuidedParameters(pool_rows=40))
    fitted, scored = [], []

    class Watched(SVC):
        def fit(self, X, y):
            fitted.append(len(X))
            return super().fit(X, y)

        def decision_function(self, X):
            scored.append(len(X))
            return super().decision_function(X)

    kept = kept_by(Watched(), rounds=10)
    assert max(fitted) <= 50
    assert max(scored[2:]) <= 120
    assert SVC().fit(MOONS[kept], SIDES[kept]).score(MOONS, SIDES) > 0.95


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LinearRegression(), "LinearRegression has neither"),
        (make_pipeline(StandardScaler(), LinearRegression()), "LinearRegression has neither"),
        (SVC, "an object with fit and predict"),
        (SVC(kernel="precomputed"), "not a precomputed matrix"),
        (SVC(C=-1), "refuses the data.*'C' parameter"),
        (KNeighborsClassifier(60), "fails on 32 rows.*larger size"),
    ],
)
def test_an_unusable_estimator_is_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        kept_by(estimator)
