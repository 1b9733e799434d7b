"""The compiled parser reads exactly as `float` does, or declines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mdpkit
from mdpkit.io.instances import lines
from mdpkit.io.instances.plain_decimals import parse

DECIMALS = st.from_regex(r"-?[0-9]{1,8}(\.[0-9]{0,7})?", fullmatch=True)


@given(st.lists(st.tuples(DECIMALS, DECIMALS), min_size=1), st.sampled_from(["\n", " \r\n"]))
def test_short_decimals_are_exact(rows, ending):
    values = parse("".join("\t ".join(row) + ending for row in rows))
    assert values.tobytes() == np.array([list(map(float, row)) for row in rows]).tobytes()


@pytest.mark.parametrize(
    "line",
    [
        *("1", "1 2 3", "", "1\r2", "1-2", "1 -", "1 .", "1 2.3.4", "1 1e3", "1 2,5", "1 --2"),
        *("1 nan", "1 \N{FULLWIDTH DIGIT TWO}", "1 9007199254740993", "1 2\0", "# 1"),
    ],
)
def test_anything_else_is_declined(line):
    assert parse(f"1 2\n{line}\n3 4\n") is None


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_in_many_chunks_keeps_its_values_and_its_line_numbers(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_CHUNK_CHARACTERS", 37)
    problem = mdpkit.mdplib.generate("mdg-b", 20, 4)
    path = tmp_path / "instance.txt"
    mdpkit.write(problem, path)
    rows = path.read_text().splitlines()
    rows[100:100] = ["", "# a remark"]
    path.write_bytes(ending.join(rows).encode())
    assert np.array_equal(mdpkit.read(path).distances, problem.distances)
    rows[150] = "3 4 five"
    path.write_bytes(ending.join(rows).encode())
    with pytest.raises(mdpkit.InputError, match="line 151"):
        mdpkit.read(path)
