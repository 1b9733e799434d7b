"""The kernels of the semidefinite bound: Peaceman-Rachford splitting, in float32.

An eigendecomposition costs as much as twenty iterations' other work. So between two of them, the
projection on the semidefinite cone is replaced by its derivative at the last one, which takes only
matrix products. Nothing here needs to be accurate: `semidefinite` derives a valid bound from any
state.
"""

import numpy as np

from mdpkit._native.casts import uint32
from mdpkit._native.jit import allocating_kernel, kernel
from mdpkit.solvers.maxsum.bounds import triangles

ROOT_OF_CORNER = 3.0  # Matrices stand for v v', with v = (this, x). Against 1, it halves the work.
_ITEM_WEIGHT = 1 + 2 * ROOT_OF_CORNER**2  # Each x stands on the diagonal and twice in the border.
_DUAL_STEP = 0.9


@allocating_kernel
def eigenpairs(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `numpy.linalg.eigh`, which would compute in float64."""
    return np.linalg.eigh(matrix)


@allocating_kernel
def iterate(
    primal: np.ndarray,
    dual: np.ndarray,
    costs: np.ndarray,
    basis: np.ndarray,
    weights: np.ndarray,
    cuts: np.ndarray,
    multipliers: np.ndarray,
    iterations: int,
) -> None:
    """Improve `primal`, `dual` and `multipliers` in place.

    `dual` and `costs` are divided by the penalty. The rows of `basis` are eigenvectors, those with
    positive values last, and `weights` has a row of the projection's derivative for each of those.
    """
    n = len(primal)
    positive = basis[len(basis) - len(weights) :]
    work = np.empty((n, n), np.float32)
    projected = np.empty((n, n), np.float32)
    wide = np.empty((len(weights), n), np.float32)
    rotated = np.empty(weights.shape, np.float32)
    for _ in range(iterations):
        for i in range(n):
            for j in range(n):
                work[i, j] = primal[i, j] + dual[i, j]
        np.dot(positive, work, wide)
        np.dot(wide, basis.T, rotated)
        for i in range(len(weights)):
            for j in range(len(basis)):
                rotated[i, j] *= weights[i, j]
        np.dot(rotated, basis, wide)
        np.dot(positive.T, wide, work)
        for i in range(n):
            for j in range(n):
                projected[i, j] = work[i, j] + work[j, i]
        _box_step(primal, dual, costs, projected, cuts, multipliers)


@kernel
def _box_step(
    primal: np.ndarray,
    dual: np.ndarray,
    costs: np.ndarray,
    projected: np.ndarray,
    cuts: np.ndarray,
    multipliers: np.ndarray,
) -> None:
    """The half of an iteration that keeps the linear constraints, between two dual steps."""
    n = len(primal)
    step = np.float32(_DUAL_STEP)
    for i in range(n):
        for j in range(n):
            dual[i, j] += step * (primal[i, j] - projected[i, j])
            primal[i, j] = projected[i, j] + costs[i, j] - dual[i, j]
    for i in range(1, n):
        primal[i, i] = (primal[i, i] + 2 * ROOT_OF_CORNER * primal[0, i]) / _ITEM_WEIGHT
    triangles.project(primal, cuts, multipliers, _ITEM_WEIGHT)
    for cut in range(len(cuts)):
        for first, second in ((0, 1), (0, 2), (1, 2)):
            i = uint32(cuts[cut, first])
            j = uint32(cuts[cut, second])
            primal[j, i] = primal[i, j]
    for i in range(n):
        for j in range(n):
            primal[i, j] = min(max(primal[i, j], np.float32(0)), np.float32(1))
    primal[0, 0] = ROOT_OF_CORNER**2
    for i in range(1, n):
        primal[0, i] = primal[i, 0] = ROOT_OF_CORNER * primal[i, i]
    for i in range(n):
        for j in range(n):
            dual[i, j] += step * (primal[i, j] - projected[i, j])
