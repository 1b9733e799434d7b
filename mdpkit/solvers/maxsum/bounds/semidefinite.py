"""The doubly nonnegative relaxation, with triangle inequalities.

Let Y stand for v v', where v is a constant followed by x. The relaxation maximises <C, Y> over
positive semidefinite Y with entries between 0 and 1, a diagonal that matches the first row, and
Y a = 0 for the vector a that counts the items. It is far stronger than the concave bound on random
distances, at the price of an eigendecomposition for every few iterations.

The bound needs no convergence. For any matrix B and vector w, Z = a w' + w a' - B B' has
<Z, Y> <= 0 at every set, so that <C - Z, Y> is no less than the set's value. The iterations only
suggest a B and a w that leave little of C - Z. What is left is bounded by its sorted rows, in
float64 and with a margin for rounding.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from mdpkit._support.arrays import highest, off_diagonal
from mdpkit.solvers.engine.work import Step, Work
from mdpkit.solvers.maxsum.bounds import splitting, triangles
from mdpkit.solvers.maxsum.bounds.base import LinearBound
from mdpkit.solvers.maxsum.bounds.sorted_rows import sorted_row_bound
from mdpkit.solvers.maxsum.bounds.splitting import ROOT_OF_CORNER

_ROUNDING_PER_TERM = 1e-15  # Of a sum, relative to the largest.
_OPERATIONS_PER_CALL = 2e7  # Of `splitting.iterate`, which allocates its scratch each time.


@dataclass
class SemidefiniteParameters:
    """The tuning of the relaxation. A round is one eigendecomposition and some iterations.

    Attributes
    ----------
    penalty : float
        The splitting's penalty is this times n / k, for distances of standard deviation 1.
    iterations : int
        In a round. The first rounds from a cold start are shorter.
    most_rounds : int
    root_patience, node_patience : float
        Stop when so many rounds like the last ones would still not reach the cutoff.
    cuts_per_item : float
        The most triangle inequalities that one search adds.
    least_excess : float
        Those that are broken by less are not added.
    most_items_for_cuts : int
    """

    penalty: float = 0.35
    iterations: int = 14
    most_rounds: int = 60
    root_patience: float = 150
    node_patience: float = 8
    cuts_per_item: float = 5
    least_excess: float = 0.01
    most_items_for_cuts: int = 500


PARAMETERS = SemidefiniteParameters()


@dataclass
class SemidefiniteRelaxation:
    """Build the first with `of`, and those of subproblems with `decided`.

    Attributes
    ----------
    k : int
    unit, offset : float
        A set is worth `offset` plus `unit` times <costs, Y>.
    penalty : float
    costs, primal, dual : ndarray
        C, Y and Z. The last is divided by the penalty.
    cuts, multipliers : ndarray
        The triangle inequalities in use.
    is_cold : bool
        Whether the state is yet to be improved for the first time.
    lowest : float
        The lowest bound so far, while `tighten` runs.
    """

    k: int
    unit: float
    offset: float
    penalty: float
    costs: np.ndarray
    primal: np.ndarray
    dual: np.ndarray
    cuts: np.ndarray
    multipliers: np.ndarray
    is_cold: bool
    lowest: float = math.inf

    @classmethod
    def of(cls, matrix: np.ndarray, linear: np.ndarray, k: int) -> "SemidefiniteRelaxation":
        """The relaxation of choosing `k` items, with 1 < k < n."""
        n = len(matrix)
        pairs = off_diagonal(matrix)
        mean = float(pairs.mean())
        unit = max(float(pairs.std()), float(linear.std()) / k) or 1.0
        costs = np.zeros((n + 1, n + 1))
        costs[1:, 1:] = (matrix - mean) / (2 * unit)
        np.fill_diagonal(costs, 0)
        costs[0, 1:] = costs[1:, 0] = (linear - linear.mean()) / (2 * unit * ROOT_OF_CORNER)

        # The average of v v' over all sets.
        primal = np.full((n + 1, n + 1), k * (k - 1) / (n * (n - 1)), np.float32)
        np.fill_diagonal(primal, k / n)
        primal[0] = primal[:, 0] = ROOT_OF_CORNER * k / n
        primal[0, 0] = ROOT_OF_CORNER**2
        return cls(
            k=k,
            unit=unit,
            offset=mean * math.comb(k, 2) + float(linear.mean()) * k,
            penalty=PARAMETERS.penalty * n / k,
            costs=costs,
            primal=primal,
            dual=np.zeros_like(primal),
            cuts=np.zeros((0, 4), np.int32),
            multipliers=np.zeros(0, np.float32),
            is_cold=True,
        )

    @property
    def point(self) -> np.ndarray:
        return self.primal.diagonal()[1:].astype(np.float64)

    def decided(self, is_chosen: np.ndarray, is_free: np.ndarray) -> "SemidefiniteRelaxation":
        """The relaxation with some items chosen and some dropped, which starts from this state.

        Its bounds include the value of the chosen items.
        """
        kept = np.flatnonzero(np.append(True, is_free))
        chosen = 1 + np.flatnonzero(is_chosen)
        primal = _conditioned(self.primal, is_chosen, is_free)
        numbers = np.full(len(self.primal), -1, np.int32)
        numbers[kept] = np.arange(len(kept))
        cuts = self.cuts.copy()
        cuts[:, :3] = numbers[cuts[:, :3]]
        is_valid = (cuts[:, :3] > 0).all(axis=1) & (self.multipliers > 0)
        return replace(
            self,
            k=self.k - len(chosen),
            costs=_contracted(self.costs, chosen, kept),
            primal=primal.take(kept, 0).take(kept, 1),
            dual=_contracted(self.dual, chosen, kept),
            cuts=cuts[is_valid],
            multipliers=self.multipliers[is_valid],
        )

    def tighten(self, cutoff: float) -> Work[LinearBound]:
        n = len(self.primal) - 1
        patience = PARAMETERS.root_patience if self.is_cold else PARAMETERS.node_patience
        cold_rounds = 5 if self.is_cold else 0
        self.is_cold = False
        costs = (self.costs / self.penalty).astype(np.float32)
        counting = np.append(-self.k / ROOT_OF_CORNER, np.ones(n))
        counting /= np.linalg.norm(counting)
        best = None
        values: list[float] = []
        for rounds in range(PARAMETERS.most_rounds + 1):
            eigenvalues, basis, along_count = self._decompose(counting)
            yield Step(decomposition_operations(n))
            if rounds > 0:
                bound = self._bound(eigenvalues, basis, counting, along_count)
                if best is None or bound.value < values[-1]:
                    best = bound
                    self.lowest = bound.value
                values.append(self.lowest)
                if values[-1] <= cutoff or rounds == PARAMETERS.most_rounds:
                    break
                window = 3 if cold_rounds else 1
                if len(values) > window + cold_rounds:
                    decline = (values[-1 - window] - values[-1]) / window
                    if patience * decline < values[-1] - cutoff:
                        break
            if rounds > cold_rounds and n < PARAMETERS.most_items_for_cuts:
                self._renew_cuts()
                yield Step(0.4 * n**3)

            weights = _projection_derivative(eigenvalues)
            left = PARAMETERS.iterations
            if cold_rounds:
                left = min(left, 2 * rounds + 2)
            each = n * n * (2 + 0.12 * len(weights)) + 30 * len(self.cuts)
            while left > 0:
                iterations = min(left, math.ceil(_OPERATIONS_PER_CALL / each))
                splitting.iterate(
                    self.primal,
                    self.dual,
                    costs,
                    basis,
                    weights,
                    self.cuts,
                    self.multipliers,
                    iterations,
                )
                left -= iterations
                yield Step(iterations * each)
        assert best is not None
        return best

    def _decompose(self, counting: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Write primal + dual as a w' + w a' plus a matrix orthogonal to a, the `counting` vector.

        Gives that matrix's eigenvalues, its eigenvectors as rows, and w.
        """
        matrix = self.primal + self.dual
        normal = counting.astype(np.float32)
        along_count = matrix @ normal
        along_count -= (normal @ along_count) / 2 * normal
        # The vector a is sent to the bottom of the spectrum, where it can be told apart.
        pushed = along_count + np.linalg.norm(matrix) * normal
        matrix -= np.stack([normal, pushed], axis=1) @ np.stack([pushed, normal])
        eigenvalues, vectors = splitting.eigenpairs(matrix)
        return eigenvalues[1:], np.ascontiguousarray(vectors.T[1:]), along_count.astype(np.float64)

    def _bound(
        self,
        eigenvalues: np.ndarray,
        basis: np.ndarray,
        counting: np.ndarray,
        along_count: np.ndarray,
    ) -> LinearBound:
        negative = eigenvalues < 0
        factor = (basis[negative] * np.sqrt(-eigenvalues[negative])[:, None]).astype(np.float64)
        rest = factor.T @ factor
        largest = rest.max() + np.abs(along_count).max()
        rest -= np.stack([counting, along_count], axis=1) @ np.stack([along_count, counting])
        rest *= self.penalty
        rest += self.costs

        base = ROOT_OF_CORNER**2 * rest[0, 0]
        coefficients = 2 * np.triu(rest, 1)
        np.fill_diagonal(coefficients, rest.diagonal() + ROOT_OF_CORNER * coefficients[0])
        prices = self.penalty * self.multipliers.clip(0).astype(np.float64)
        base += triangles.price_cuts(coefficients, self.cuts, prices)
        inner = coefficients[1:, 1:]
        slopes = sorted_row_bound(inner + inner.T, inner.diagonal(), self.k).slopes

        largest = self.penalty * largest + np.abs(self.costs).max() + prices.sum() / len(rest)
        margin = _ROUNDING_PER_TERM * len(rest) * largest * (self.k + ROOT_OF_CORNER) ** 2
        return LinearBound(self.offset + self.unit * (base + margin), self.unit * slopes, self.k)

    def _renew_cuts(self) -> None:
        """Drop the cuts without a price, and add those that are most broken."""
        n = len(self.primal)
        found = np.empty((n * n // 2, 4), np.int32)
        excesses = np.empty(len(found), np.float32)
        count = triangles.find_broken(
            self.primal, self.primal.diagonal().copy(), PARAMETERS.least_excess, found, excesses
        )
        new = found[highest(excesses[:count], int(PARAMETERS.cuts_per_item * n))]
        is_priced = self.multipliers > 0
        self.cuts = np.concatenate([self.cuts[is_priced], new])
        self.multipliers = np.append(self.multipliers[is_priced], np.zeros(len(new), np.float32))


def decomposition_operations(n: int) -> float:
    """The work of one eigendecomposition and of the bound from it. Ten products count as one."""
    return 200_000 + 70 * n**2 + n**3 / 10


def _projection_derivative(eigenvalues: np.ndarray) -> np.ndarray:
    """Divided differences of max(value, 0), halved where both orders of a pair are listed."""
    rank = max(1, int((eigenvalues > 0).sum()))
    positive = np.maximum(eigenvalues[-rank:, None], np.float32(1e-20))
    weights = positive / (positive - np.minimum(eigenvalues, 0))
    weights[:, -rank:] = 0.5
    return weights


def _contracted(matrix: np.ndarray, chosen: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """A quadratic form on the `kept` entries of v, with the `chosen` ones at 1 and the rest at 0."""
    border = matrix[0] + matrix[chosen].sum(axis=0) / ROOT_OF_CORNER
    smaller = matrix.take(kept, 0).take(kept, 1)
    smaller[0] = smaller[:, 0] = border[kept]
    smaller[0, 0] = border[0] + border[chosen].sum() / ROOT_OF_CORNER
    return smaller


def _conditioned(primal: np.ndarray, is_chosen: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Read Y as the moments of a normal distribution, and condition on the least expected decision."""
    surprise = np.where(is_free, -1, np.abs(is_chosen - primal.diagonal()[1:]))
    item = int(surprise.argmax())
    mean = primal[0] / np.float32(ROOT_OF_CORNER)
    variance = mean[item + 1] * (1 - mean[item + 1])
    if is_free[item] or variance < 0.01:
        return primal
    covariance = primal[item + 1] - mean[item + 1] * mean
    new_mean = mean + covariance * ((is_chosen[item] - mean[item + 1]) / variance)
    vectors = np.stack([mean, covariance, new_mean])
    factors = np.array([-1, -1 / variance, 1], np.float32)
    return primal + (vectors.T * factors) @ vectors
