"""Long lines are valid input, and a large matrix is read without holding its text."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import mdpkit
from mdpkit import InputError
from mdpkit.io.matrices import large as large_matrices

N = large_matrices.FEWEST_ITEMS
MATRIX = squareform(pdist(np.random.default_rng(0).normal(size=(N, 2)))).round(3)
LABELS = [f"town {k}" for k in range(N)]
FRAME = pd.DataFrame(MATRIX, LABELS, LABELS)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(large_matrices, "_CELLS_AT_ONCE", 110 * N)


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize("separator", [",", " "])
def test_lines_past_the_csv_modules_limit(separator, quote, tmp_path):
    points = np.random.default_rng(0).normal(size=(3, 5500))
    np.savetxt(tmp_path / "wide.csv", points, f"{quote}%.18e{quote}", separator)
    assert (mdpkit.read(tmp_path / "wide.csv", 2).points == points).all()


@pytest.mark.parametrize(
    "form",
    [
        {"header": False, "index": False},
        {"index": False},
        {"columns": [*LABELS[:-2], LABELS[-1], LABELS[-2]]},
        {},
        {"sep": ";", "decimal": ",", "quoting": 1, "lineterminator": "\r\n\r\n"},
    ],
)
def test_forms(form, tmp_path):
    FRAME.to_csv(tmp_path / "towns.csv", **form)
    problem = mdpkit.read(tmp_path / "towns.csv", 2)
    assert (problem.distances == MATRIX).all()
    assert problem.labels == (tuple(LABELS) if form.get("index", True) else None)


def test_memory_is_that_of_the_numbers(tmp_path):
    matrix = squareform(pdist(np.random.default_rng(0).normal(size=(700, 2))))
    np.savetxt(tmp_path / "large.txt", matrix)
    mdpkit.Problem.from_distances(MATRIX, 2)  # Whatever is imported on first use does not count.
    read = mdpkit.read
    tracemalloc.start()
    problem = read(tmp_path / "large.txt", 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (problem.distances == matrix).all()
    assert peak < (tmp_path / "large.txt").stat().st_size


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-5], f"truncated matrix, with {N - 5} of {N} rows"),
        (lambda lines: [*lines[:-1], lines[-1][:99]], f"line {N + 1} has"),
        (lambda lines: [*lines[:-1], lines[-1] + "x"], rf"line {N + 1} \(row {N}\), column 'town"),
        (lambda lines: [*lines[:-1], "x" + lines[-1]], "different labels"),
    ],
)
def test_damage_far_down_is_named(damage, message, tmp_path):
    (tmp_path / "towns.csv").write_text("\n".join(damage(FRAME.to_csv().splitlines())))
    with pytest.raises(InputError, match=message):
        mdpkit.read(tmp_path / "towns.csv", 2)
