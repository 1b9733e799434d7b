"""The shift of `distances.curvature`, where one eigendecomposition would take too long to pause."""

import numpy as np

from mdpkit._support.blocks import blocks
from mdpkit.distances.curvature import EIGEN_MARGIN, centre
from mdpkit.solvers.engine.work import Step, Work

_LANCZOS_STEPS = 80
_FACTOR_ENTRIES = 1 << 19


def certified_shift(matrix: np.ndarray) -> Work[float]:
    """A safe shift for a large float64 matrix.

    Lanczos guesses the eigenvalue, and a Cholesky factorisation proves that it is no larger.
    """
    n = len(matrix)
    estimate, width = yield from _lanczos(matrix)
    negated = np.empty((n, n))
    # Metric data has eigenvalues crowded just under zero, where Lanczos stops short.
    for allowance in (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1):
        guess = estimate + allowance * width + max(0.003 * estimate, 0)
        margin = centre(matrix, negated, np.empty(n))
        negated *= -1
        negated.flat[:: n + 1] += guess
        yield Step(4 * n * n)
        if (yield from _is_positive_definite(negated)):
            return -guess - margin
    return -margin / EIGEN_MARGIN


def _lanczos(matrix: np.ndarray) -> Work[tuple[float, float]]:
    """An estimate of the largest eigenvalue, and of the spectrum's width."""
    n = len(matrix)
    basis = np.zeros((min(_LANCZOS_STEPS, n - 1), n))
    images = np.zeros_like(basis)
    vector = np.random.default_rng(0).normal(size=n)
    for step in range(len(basis)):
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
        yield Step(n * n / 3)
    values = np.linalg.eigvalsh(basis @ images.T)
    return float(values[-1]), float(max(values[-1] - values[0], -values[0]))


def _is_positive_definite(matrix: np.ndarray) -> Work[bool]:
    """A Cholesky factorisation in place, a panel of columns at a time."""
    from scipy.linalg import solve_triangular

    n = len(matrix)
    for panel in blocks(n, n, _FACTOR_ENTRIES):
        start = panel.start
        stop = panel.stop
        columns = matrix[start:, panel] - matrix[start:, :start] @ matrix[panel, :start].T
        yield Step((n - start) * stop * (stop - start) / 20)
        try:
            corner = np.linalg.cholesky(columns[: stop - start])
        except np.linalg.LinAlgError:
            return False
        matrix[stop:, panel] = solve_triangular(corner, columns[stop - start :].T, lower=True).T
    return True
