"""OBMA, the opposition-based memetic algorithm of Zhou, Hao and Duval (2017)."""

import numpy as np

from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.population import random_set, submit_random_set
from mdpkit.solvers.engine.threads import SearchPool
from mdpkit.solvers.engine.work import finish
from mdpkit.solvers.maxsum.tabu.spaces import SwapSpace, space_of

_MOST_ALTERATIONS = 10  # A tiny problem may have fewer sets than the population has members.


def solve(
    problem: Problem, run: Run, *, population: int, moves: int, quality_weight: float
) -> None:
    """Breed until the run stops. `mdpkit.solvers.OBMA` describes the parameters."""
    rng = run.rng
    start = submit_random_set(run)
    space = space_of(problem, run)
    children_at_once = (run.threads + 1) // 2  # Each child keeps two threads busy.
    with SearchPool(run) as pool:

        def improve_with_opposites(sets: list[np.ndarray]) -> list[np.ndarray]:
            for selected in sets:
                for each in (selected, opposite(selected, space.n, rng)):
                    search = space.tabu_search(each, pool.allot(moves), run.next_seed(), eager=True)
                    pool.start(search)
            return finish(pool.all(), run)

        starts = [random_set(rng, space.n, space.m) for _ in range(population - 1)]
        improved = improve_with_opposites([start, *starts])
        members: list[np.ndarray] = []
        for pair in zip(improved[::2], improved[1::2], strict=True):
            members.append(_made_distinct(max(pair, key=space.value), members, space.n, rng))

        while True:
            couples = [rng.choice(population, 2, replace=False) for _ in range(children_at_once)]
            children = [crossover(space, members[a], members[b]) for a, b in couples]
            for child in improve_with_opposites(children):
                if not _is_among(child, members):
                    members.append(child)
                    del members[_weakest(space, members, quality_weight)]


def opposite(selected: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """m random items outside the set; where m > n/2, all of those, and the rest from inside."""
    outside = np.setdiff1d(np.arange(n), selected, assume_unique=True)
    order = np.concatenate([rng.permutation(outside), rng.permutation(selected)])
    return np.sort(order[: len(selected)])


def crossover(space: SwapSpace, mother: np.ndarray, father: np.ndarray) -> np.ndarray:
    """Keep what the parents share, and add the best remaining item of each in turn."""
    child = np.intersect1d(mother, father).tolist()
    gains = space.gains(np.array(child, np.int64))
    offers = [np.setdiff1d(mother, father), np.setdiff1d(father, mother)]
    for turn in range(space.m - len(child)):
        offered = offers[turn % 2]
        added = offered[gains[offered].argmax()]
        child.append(added)
        offers[turn % 2] = offered[offered != added]
        gains += space.row(added)
    return np.sort(child)


def _weakest(space: SwapSpace, members: list[np.ndarray], quality_weight: float) -> int:
    """The member with the lowest blend of its ranks by objective and by distance to the others."""
    is_chosen = np.zeros((len(members), space.n))
    np.put_along_axis(is_chosen, np.array(members), 1, axis=1)
    shared_items = is_chosen @ is_chosen.sum(axis=0)
    quality_ranks = _ranks(np.array([space.value(member) for member in members]))
    distance_ranks = _ranks(-shared_items)
    return int(np.argmin(quality_weight * quality_ranks + (1 - quality_weight) * distance_ranks))


def _ranks(values: np.ndarray) -> np.ndarray:
    return values.argsort(kind="stable").argsort()


def _made_distinct(
    selected: np.ndarray, members: list[np.ndarray], n: int, rng: np.random.Generator
) -> np.ndarray:
    for _ in range(_MOST_ALTERATIONS):
        if not _is_among(selected, members):
            break
        entering = rng.choice(np.setdiff1d(np.arange(n), selected))
        selected = np.sort([*np.delete(selected, rng.integers(len(selected))), entering])
    return selected


def _is_among(selected: np.ndarray, members: list[np.ndarray]) -> bool:
    return any(np.array_equal(selected, member) for member in members)
