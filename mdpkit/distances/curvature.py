"""The shift u that makes x'Dx / 2 + u / 2 * sum(x^2 - x) concave wherever sum(x) is fixed.

At binary x the second term vanishes, so this form equals the diversity, and its tangents bound it.
It is concave when u is at most minus the largest eigenvalue of D on the vectors that sum to zero.
"""

from collections.abc import Generator

import numpy as np

from mdpkit._native.eigenvalue import largest_eigenvalue
from mdpkit._native.jit import kernel
from mdpkit._support.blocks import blocks

_EIGEN_MARGIN = 2e-14  # Times n * max|D|: a hundred times what rounding does to an eigenvalue.
_LANCZOS_STEPS = 80
_FACTOR_ENTRIES = 1 << 19


def concave_shift(matrix: np.ndarray) -> float:
    """The largest safe shift for a symmetric matrix, from a full eigendecomposition."""
    projected = np.empty(matrix.shape)
    margin = _project(np.require(matrix, np.float64, ["C", "W"]), projected, np.empty(len(matrix)))
    return -float(np.linalg.eigvalsh(projected)[-1]) - margin


@kernel
def concave_shift_kernel(matrix: np.ndarray, work: np.ndarray, vector: np.ndarray) -> float:
    """`concave_shift` for other kernels, given a matrix of the same size and a vector as scratch."""
    margin = _project(matrix, work, vector)
    return -largest_eigenvalue(work, vector) - margin


def certified_shift(matrix: np.ndarray) -> Generator[float, None, float]:
    """A safe shift for a large float64 matrix, in short steps that each yield their seconds.

    Lanczos guesses the eigenvalue, and a Cholesky factorisation proves that it is no larger.
    """
    n = len(matrix)
    estimate, width = yield from _lanczos(matrix)
    negated = np.empty((n, n))
    # Metric data has eigenvalues crowded just under zero, where Lanczos stops short.
    for allowance in (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1):
        guess = estimate + allowance * width + max(0.003 * estimate, 0)
        yield 4e-9 * n * n
        margin = _project(matrix, negated, np.empty(n))
        negated *= -1
        negated.flat[:: n + 1] += guess
        if (yield from _is_positive_definite(negated)):
            return -guess - margin
    return -margin / _EIGEN_MARGIN


@kernel
def _project(matrix: np.ndarray, out: np.ndarray, row_means: np.ndarray) -> float:
    """Centre the rows and columns into `out`, and return the margin for its eigenvalues.

    Centring leaves a false zero eigenvalue, which is moved below all the others.
    """
    n = len(matrix)
    mean = 0.0
    largest = 0.0
    for i in range(n):
        row_means[i] = 0
        for j in range(n):
            row_means[i] += matrix[i, j]
            largest = max(largest, abs(matrix[i, j]))
        row_means[i] /= n
        mean += row_means[i] / n
    for i in range(n):
        for j in range(n):
            out[i, j] = matrix[i, j] - row_means[i] - row_means[j] + mean - largest
    return _EIGEN_MARGIN * n * largest


def _lanczos(matrix: np.ndarray) -> Generator[float, None, tuple[float, float]]:
    """An estimate of the largest eigenvalue, and of the spectrum's width."""
    n = len(matrix)
    basis = np.zeros((min(_LANCZOS_STEPS, n - 1), n))
    images = np.zeros_like(basis)
    vector = np.random.default_rng(0).normal(size=n)
    for step in range(len(basis)):
        yield 3e-10 * n * n
        length = np.linalg.norm(vector)
        for _ in range(2):  # Twice is enough to stay orthogonal.
            vector = vector - vector.mean() - basis[:step].T @ (basis[:step] @ vector)
        if np.linalg.norm(vector) <= 1e-9 * length:  # A matrix of low rank has no more to show.
            basis = basis[:step]
            images = images[:step]
            break
        vector /= np.linalg.norm(vector)
        basis[step] = vector
        images[step] = vector = matrix @ vector
    values = np.linalg.eigvalsh(basis @ images.T)
    return float(values[-1]), float(max(values[-1] - values[0], -values[0]))


def _is_positive_definite(matrix: np.ndarray) -> Generator[float, None, bool]:
    """A Cholesky factorisation in place, a panel of columns at a time."""
    from scipy.linalg import solve_triangular

    n = len(matrix)
    for panel in blocks(n, n, _FACTOR_ENTRIES):
        start = panel.start
        stop = panel.stop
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
    n = len(matrix)
    span = float(matrix.max()) or 1.0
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
