"""Generated embeddings, documents and fingerprints."""

import numpy as np
from scipy import sparse

CLUSTERS = 100
DIMENSIONS = 384
_ROWS_AT_ONCE = 1000


def clustered_embeddings(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Float32 rows in clusters of uneven size, and each row's cluster, or -1 for the 1% outliers."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((CLUSTERS, DIMENSIONS), np.float32)
    clusters = rng.choice(CLUSTERS, rows, p=rng.dirichlet(np.full(CLUSTERS, 2.0)))
    clusters[rng.random(rows) < 0.01] = -1
    X = rng.standard_normal((rows, DIMENSIONS), np.float32)
    for start in range(0, rows, _ROWS_AT_ONCE):
        part = X[start : start + _ROWS_AT_ONCE]
        own = clusters[start : start + _ROWS_AT_ONCE, None]
        part[:] = np.where(own < 0, 2 * part, centres[own[:, 0]] + 0.5 * part)
    return X, clusters


def tf_idf(documents: int, words: int = 50_000, length: int = 100) -> sparse.csr_matrix:
    """Documents in 200 topics, each with its own order of words by Zipf's law."""
    from sklearn.feature_extraction.text import (
        TfidfTransformer,  # It would add to a process's memory.
    )

    rng = np.random.default_rng(0)
    frequencies = 1 / np.arange(1, words + 1)
    ranks = rng.choice(words, (documents, length), p=frequencies / frequencies.sum())
    is_topical = rng.random(ranks.shape) < 0.5
    shifts = rng.integers(0, words, 200)[rng.integers(0, 200, (documents, 1))]
    columns = (ranks + is_topical * shifts) % words
    rows = np.repeat(np.arange(documents), length)
    counts = sparse.csr_matrix((np.ones(rows.size), (rows, columns.ravel())), (documents, words))
    return TfidfTransformer().fit_transform(counts)


def fingerprints(count: int, scaffolds: int = 20_000) -> np.ndarray:
    """Packed rows of 2,048 bits with about 45 set, as in circular fingerprints of small molecules.

    A row keeps most bits of its scaffold, and adds its own. A few bits are far more common.
    """
    rng = np.random.default_rng(0)
    frequencies = 1 / np.arange(5, 2053)
    common_bits = rng.choice(2048, 1 << 16, p=frequencies / frequencies.sum())
    scaffold_bits = rng.choice(common_bits, (scaffolds, 55))
    packed = np.empty((count, 256), np.uint8)
    for part in np.array_split(packed, 1 + count // 5_000):
        bits = scaffold_bits[rng.integers(scaffolds, size=len(part))]
        bits = np.where(rng.random(bits.shape) < 0.6, bits, rng.choice(common_bits, bits.shape))
        flags = np.zeros((len(part), 2048), bool)
        np.put_along_axis(flags, bits, True, axis=1)
        part[:] = np.packbits(flags, axis=1)
    return packed
