"""What the tangent-cut model needs of the native code: a small core, and points to cut at."""

from itertools import islice

import numpy as np

from mdpkit.distances.curvature import item_shifts
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run
from mdpkit.solvers.engine.work import finish
from mdpkit.solvers.maxsum.bnb import prepared_proof
from mdpkit.solvers.maxsum.bounds.simple import submit_first_bound
from mdpkit.solvers.maxsum.exact.core import Core
from mdpkit.solvers.maxsum.exact.depth_first import DepthFirst
from mdpkit.solvers.maxsum.exact.root import Root, shrink

_MOST_POINTS = 2000
_MOST_ENTRIES = 200_000  # Of all points together.
_SEARCH_STEPS = 100
_RESHAPINGS = 3
_MOST_RESHAPED_ITEMS = 250


def tangent_points(
    problem: Problem, run: Run, search: bool, most_items: int
) -> tuple[Core, list[np.ndarray]] | None:
    """Fix what the concave bound can, and collect the relaxed points of a short tree search.

    Gives None if nothing is left to prove, or the core has over `most_items`. The points that are
    sets have been submitted. With `search`, short tabu searches may improve the incumbent.
    """
    submit_first_bound(problem, run)
    root = finish(prepared_proof(problem, run, search).root(), run)
    fractionality = np.zeros(problem.n)
    for rounds in range(1, _RESHAPINGS + 1):
        if root is not None and 3 < root.core.n <= _MOST_RESHAPED_ITEMS:
            # An item's shift lowers the bound in proportion to x (1 - x). That is averaged over the
            # rounds, as the latest point alone makes the shifts oscillate.
            fractionality[root.core.items] += root.point * (1 - root.point)
            shifts = item_shifts(root.core.matrix, fractionality[root.core.items] / rounds + 0.03)
            root = finish(shrink(root.core.reshaped(shifts), search=False), run)
    if root is None or root.core.n > most_items:
        return None
    return root.core, _relaxed_points(root)


def _relaxed_points(root: Root) -> list[np.ndarray]:
    core = root.core
    room = min(_MOST_POINTS, _MOST_ENTRIES // core.n)
    tree = DepthFirst(core, root.point, recorded_points=room)
    for _ in islice(tree.explore(), _SEARCH_STEPS):
        if len(tree.points) == room or core.run.should_stop():
            break
    points = np.unique([root.point, *tree.points], axis=0)
    # A node that a row closed at once has a point that was never brought back to k items.
    points = points[np.abs(points.sum(axis=1) - core.k) < 1e-9]
    for point in points[(points % 1 == 0).all(axis=1)]:
        core.submit(np.flatnonzero(point))
    return list(points)
