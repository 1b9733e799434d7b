"""OBMA, the opposition-based memetic algorithm, as published."""

from dataclasses import dataclass

import numpy as np

from mdpkit._support.arguments import number, whole_number
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.maxsum.tabu.search import swap_space
from mdpkit.solvers.maxsum.tabu.swaps import SwapSpace
from mdpkit.solvers.scheduling import SearchPool, first_set, random_set


@dataclass(frozen=True)
class OBMA:
    """Zhou, Hao and Duval, IEEE Transactions on Evolutionary Computation 21(5), 2017.

    An iteration is one tabu swap. With more than two threads, several children are bred at once.

    Parameters
    ----------
    population : how many sets are kept.
    moves : the length of each tabu search.
    quality_weight : the weight of the objective's rank, against that of the distance to the
        others, in choosing which set leaves the population.
    """

    population: int = 10
    moves: int = 50_000
    quality_weight: float = 0.6

    def __post_init__(self) -> None:
        whole_number("population", self.population, 2)
        whole_number("moves", self.moves, 1)
        number("quality_weight", self.quality_weight, 0, 1)

    def solve(self, problem: Problem, run: Run) -> None:
        start, rng = first_set(problem, run), run.rng
        space, broods = swap_space(problem, run), (run.threads + 1) // 2
        with SearchPool(run) as pool:

            def improve_with_opposites(sets: list[np.ndarray]) -> list[np.ndarray]:
                starts = [s for one in sets for s in (one, _opposite(one, space.n, rng))]
                searches = (
                    space.tabu_search(s, pool.allot(self.moves), pool.seed(), eager=True)
                    for s in starts
                )
                return pool.run_all(searches)

            starts = [random_set(rng, space.n, space.m) for _ in range(self.population - 1)]
            improved = improve_with_opposites([start, *starts])
            members: list[np.ndarray] = []
            for pair in zip(improved[::2], improved[1::2], strict=True):
                members.append(_made_distinct(max(pair, key=space.value), members, space.n, rng))

            while True:
                couples = [rng.choice(len(members), 2, replace=False) for _ in range(broods)]
                children = [_crossover(space, members[a], members[b]) for a, b in couples]
                for child in improve_with_opposites(children):
                    if not _is_among(child, members):
                        members.append(child)
                        del members[self._weakest(space, members)]

    def _weakest(self, space: SwapSpace, members: list[np.ndarray]) -> int:
        chosen = np.zeros((len(members), space.n))
        np.put_along_axis(chosen, np.array(members), 1, axis=1)
        distance = -(chosen @ chosen.sum(axis=0))  # Falls with the items shared with others.
        quality = np.array([space.value(member) for member in members])
        ranks = [values.argsort(kind="stable").argsort() for values in (quality, distance)]
        return int(np.argmin(self.quality_weight * ranks[0] + (1 - self.quality_weight) * ranks[1]))


def _opposite(selected: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """m random items outside the set; where m > n/2, all of those, and the rest from inside."""
    outside = np.setdiff1d(np.arange(n), selected, assume_unique=True)
    order = np.concatenate([rng.permutation(outside), rng.permutation(selected)])
    return np.sort(order[: len(selected)])


def _crossover(space: SwapSpace, mother: np.ndarray, father: np.ndarray) -> np.ndarray:
    """Keep what the parents share, and add the best remaining item of each in turn."""
    child = np.intersect1d(mother, father).tolist()
    gains = space.gains(np.array(child, np.int64))
    offers = [np.setdiff1d(mother, father), np.setdiff1d(father, mother)]
    for turn in range(space.m - len(child)):
        offered = offers[turn % 2]
        child.append(offered[gains[offered].argmax()])
        offers[turn % 2] = offered[offered != child[-1]]
        gains += space.matrix[child[-1]]
    return np.sort(child)


def _made_distinct(
    selected: np.ndarray, members: list[np.ndarray], n: int, rng: np.random.Generator
) -> np.ndarray:
    for _ in range(10):  # A tiny problem may have fewer sets than the population has members.
        if not _is_among(selected, members):
            break
        entering = rng.choice(np.setdiff1d(np.arange(n), selected))
        selected = np.sort([*np.delete(selected, rng.integers(len(selected))), entering])
    return selected


def _is_among(selected: np.ndarray, members: list[np.ndarray]) -> bool:
    return any(np.array_equal(selected, member) for member in members)
