"""The shift u that makes x'Dx / 2 + u / 2 * sum(x^2 - x) concave wherever sum(x) is fixed.

At binary x the second term vanishes, so this form equals the diversity, and its tangents bound it.
It is concave when u is at most minus the largest eigenvalue of D on the vectors that sum to zero.
"""

from collections.abc import Generator

import numpy as np

from mdpkit._support.blocks import blocks

EIGEN_MARGIN = 2e-14  # Times n * max|D|: a hundred times what rounding does to an eigenvalue.
_LANCZOS_STEPS = 80
_FACTOR_ENTRIES = 1 << 19


def concave_shift(matrix: np.ndarray) -> float:
    """The largest safe shift, from a full eigendecomposition."""
    size = len(matrix) * float(np.abs(matrix).max())
    return -float(np.linalg.eigvalsh(_projected(matrix, size))[-1]) - EIGEN_MARGIN * size


def certified_shift(matrix: np.ndarray) -> Generator[float, None, float]:
    """A safe shift for a large matrix, in short steps that each yield their cost in seconds.

    Lanczos guesses the eigenvalue, and a Cholesky factorisation proves that it is no larger.
    """
    n = len(matrix)
    size = n * float(max(matrix.max(), -matrix.min()))
    estimate, width = yield from _lanczos(matrix)
    # Metric data has eigenvalues crowded just under zero, where Lanczos stops short.
    for allowance in (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1):
        guess = estimate + allowance * width + max(0.003 * estimate, 0)
        yield 4e-9 * n * n
        negated = _projected(matrix, size)
        negated *= -1
        negated.flat[:: n + 1] += guess
        if (yield from _is_positive_definite(negated)):
            return -guess - EIGEN_MARGIN * size
        del negated
    return -size


def _projected(matrix: np.ndarray, size: float) -> np.ndarray:
    """Doubly centred, with the false zero eigenvalue that this leaves moved down to -size."""
    means = matrix.mean(axis=1)
    projected = matrix - means
    projected -= (means - means.mean() + size / len(matrix))[:, None]
    return projected


def _lanczos(matrix: np.ndarray) -> Generator[float, None, tuple[float, float]]:
    """An estimate of the largest eigenvalue, and of the spectrum's width."""
    n = len(matrix)
    basis, images = np.zeros((2, min(_LANCZOS_STEPS, n - 1), n))
    vector = np.random.default_rng(0).normal(size=n)
    for step in range(len(basis)):
        yield 3e-10 * n * n
        for _ in range(2):  # Twice is enough to stay orthogonal.
            vector = vector - vector.mean() - basis[:step].T @ (basis[:step] @ vector)
            vector /= np.linalg.norm(vector) or 1.0
        basis[step] = vector
        images[step] = vector = matrix @ vector
    values = np.linalg.eigvalsh(basis @ images.T)
    return float(values[-1]), float(values[-1] - values[0])


def _is_positive_definite(matrix: np.ndarray) -> Generator[float, None, bool]:
    """A Cholesky factorisation in place, a panel of columns at a time."""
    from scipy.linalg import solve_triangular

    n = len(matrix)
    for panel in blocks(n, n, _FACTOR_ENTRIES):
        start, stop = panel.start, panel.stop
        yield 5e-11 * (n - start) * stop * (stop - start)
        columns = matrix[start:, panel] - matrix[start:, :start] @ matrix[panel, :start].T
        try:
            corner = np.linalg.cholesky(columns[: stop - start])
        except np.linalg.LinAlgError:
            return False
        matrix[stop:, panel] = solve_triangular(corner, columns[stop - start :].T, lower=True).T
    return True


def item_shifts(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A shift for each item, with a weighted sum about as large as concavity allows.

    This follows the barrier path of a small semidefinite program. It is only advice: whoever
    applies it must measure the curvature again.
    """
    n, span = len(matrix), float(matrix.max()) or 1.0
    basis = np.linalg.qr(np.ones((n, 1)), mode="complete")[0][:, 1:]
    shifts = np.full(n, concave_shift(matrix) - 0.1 * span)
    for softness in span * weights.mean() * np.geomspace(0.1, 3e-4, 6):
        for _ in range(20):
            inverse = basis @ np.linalg.solve(
                -(basis.T @ (matrix + np.diag(shifts)) @ basis), basis.T
            )
            gradient = weights / softness - inverse.diagonal()
            step = np.linalg.solve(inverse**2, gradient)
            decrement = np.sqrt(abs(gradient @ step))
            shifts += step / (1 + decrement)  # So damped, it cannot leave the concave region.
            if decrement < 0.3:
                break
    return shifts
