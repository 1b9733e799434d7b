"""The largest eigenvalue of a symmetric matrix, for kernels.

numba's own `eigvalsh` imports scipy, which takes longer than a small solve, and finds all the
eigenvalues where one is wanted.
"""

import numpy as np

from mdpkit._native.jit import kernel, reordering_kernel

_NEGLIGIBLE = 1e-200  # A sum of squares. The matrices here have entries of about 1.
_BISECTIONS = 56


@kernel
def largest_eigenvalue(matrix: np.ndarray, vector: np.ndarray) -> float:
    """Overwrites `matrix`, and as many entries of `vector` as it has rows."""
    n = len(matrix)
    for row in range(n - 1, 0, -1):
        vector[row] = _reflect(matrix, row, vector)
    vector[0] = 0  # Only now, since the reflections use it as scratch.

    # The matrix is now tridiagonal, with the squares of its subdiagonal in `vector`.
    low = -np.inf
    largest_square = 0.0
    for i in range(n):
        low = max(low, matrix[i, i])
        largest_square = max(largest_square, vector[i])
    high = low + 2 * np.sqrt(largest_square)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        pivot = 1.0
        for i in range(n):  # All pivots are positive just if `middle` is above all eigenvalues.
            pivot = middle - matrix[i, i] - vector[i] / pivot
            if pivot <= 0:
                break
        if pivot > 0:
            high = middle
        else:
            low = middle
    return high


@reordering_kernel
def _reflect(matrix: np.ndarray, size: int, image: np.ndarray) -> float:
    """Householder's step that clears row `size` up to its subdiagonal entry, whose square it
    returns. It works on the lower triangle, with the first `size` entries of `image` as scratch."""
    normal = matrix[size]
    square = 0.0
    for j in range(size):
        square += normal[j] * normal[j]
        image[j] = 0
    if square < _NEGLIGIBLE:
        return square
    length = np.sqrt(square) if normal[size - 1] > 0 else -np.sqrt(square)
    factor = 1 / (square + length * normal[size - 1])
    normal[size - 1] += length

    for i in range(size):
        row = matrix[i]
        weight = normal[i]
        product = row[i] * weight
        for j in range(i):
            product += row[j] * normal[j]
        for j in range(i):
            image[j] += row[j] * weight
        image[i] += product
    overlap = 0.0
    for j in range(size):
        image[j] *= factor
        overlap += image[j] * normal[j]
    for j in range(size):
        image[j] -= overlap * factor / 2 * normal[j]
    for i in range(size):
        row = matrix[i]
        weight = normal[i]
        other_weight = image[i]
        for j in range(i + 1):
            row[j] -= weight * image[j] + other_weight * normal[j]
    return square
