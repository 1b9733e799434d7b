"""Fingerprints as bit strings, .fps files and packed bytes."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import mdpkit
from mdpkit import InputError
from mdpkit.io.tables.labelled import read_labelled
from tests.io.test_tables import saved

BITS = np.random.default_rng(1).random((5, 20)) < 0.4
BIT_STRINGS = ["".join(map(str, row)) for row in BITS.astype(int)]
FPS = "#FPS1\n#num_bits=20\n" + "".join(
    f"{np.packbits(row, bitorder='little').tobytes().hex()}\tm {k}\n" for k, row in enumerate(BITS)
)


@pytest.mark.parametrize(("metric", "scipys"), [(None, "jaccard"), ("hamming", "hamming")])
def test_fingerprints_as_bit_strings_and_as_fps(metric, scipys, tmp_path):
    frame = pd.DataFrame({"name": [f"m {k}" for k in range(5)], "fp": BIT_STRINGS})
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.fps").write_text(FPS)
    expected = pytest.approx(cdist(BITS, BITS, scipys))
    assert mdpkit.Problem.from_points(frame, 2, metric).distances == expected
    for path in tmp_path.iterdir():
        problem = mdpkit.read(path, 2, metric=metric)
        assert (problem.distances, problem.labels[4]) == (expected, "m 4")
        assert (read_labelled(path, None).X == BITS).all()


def test_fingerprints_are_written_back_and_checked(tmp_path):
    mdpkit.write_rows(saved(tmp_path, FPS), ["m 3"], tmp_path / "out.fps")
    assert (tmp_path / "out.fps").read_text().splitlines() == [
        FPS.splitlines()[k] for k in (0, 1, 5)
    ]
    for text, message in [
        (FPS + "0f\tshort\n", "line 8 .*not 20 bits in hex"),
        ("fp\n" + "\n".join([*BIT_STRINGS, "101"]), "line 7 .*leading zeros"),
        (
            "fp,mass\n" + "".join(f"{bits},1.5\n" for bits in BIT_STRINGS),
            "--columns fp or --ignore fp",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            mdpkit.read(saved(tmp_path, text), 2)


def test_packed_bits_from_an_array_or_text(tmp_path):
    bits = np.random.default_rng(0).random((5, 24)) < 0.4
    np.save(tmp_path / "bits.npy", np.packbits(bits, axis=1))
    np.savetxt(tmp_path / "bits.txt", np.packbits(bits, axis=1), "%d")
    for path in tmp_path.iterdir():
        problem = mdpkit.read(path, 2, metric="tanimoto", packed_bits=True)
        assert problem.distances == pytest.approx(cdist(bits, bits, "jaccard"))
