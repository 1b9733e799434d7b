"""From the arguments that users give for a problem to its checked fields."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from mdpkit._support.arguments import number, one_of, whole_number
from mdpkit._support.arrays import MAX_MAGNITUDE, check_finite, read_only
from mdpkit._support.memory import check_dense
from mdpkit.distances import Distances
from mdpkit.distances.matrix import Matrix
from mdpkit.errors import InputError
from mdpkit.model import items
from mdpkit.model.constraints import Constraint
from mdpkit.model.features import Feature
from mdpkit.model.given import GivenItems
from mdpkit.model.objectives import OBJECTIVES, Objective
from mdpkit.model.pairs import CountedPairs

Items = Iterable[Any] | None
Constraints = Iterable[Constraint] | Constraint | None

# These turn on every pair, the absent ones too, so sparse distances never come with them.
_ON_ALL_PAIRS = frozenset({Feature.MAX_MIN, Feature.SEPARATION, Feature.DISTINCT})


def checked_fields(
    distances: Distances,
    m: int | None,
    *,
    scores: Any = None,
    include: Items = None,
    exclude: Items = None,
    name: str = "",
    labels: Sequence[Hashable] | None = None,
    points: Any = None,
    objective: str = "max-sum",
    constraints: Constraints = None,
    score_weight: float = 1.0,
) -> dict[str, Any]:
    """The keywords of a Problem on `distances`, which are already checked."""
    n = len(distances)
    function = OBJECTIVES[one_of("objective", objective, OBJECTIVES)]
    listed = _listed(constraints)
    if distances.is_sparse:
        distances = _held_for(function.features | {each.feature for each in listed}, distances)
    is_matrix = points is None and distances.is_stored
    data = distances.matrix() if is_matrix else points
    aligned = tuple(constraint.aligned(labels, n).on_data(data, is_matrix) for constraint in listed)
    m = _checked_size(m, n, function, aligned)

    included = items.named(include, labels, n, "include")
    excluded = items.named(exclude, labels, n, "exclude")
    if (both := np.intersect1d(included, excluded)).size:
        raise InputError(f"item {items.shown(both[0], labels)} is both included and excluded")
    if m is not None and len(included) > m:
        raise InputError(f"{len(included)} items are included, but m is {m}")
    if m is not None and n - len(excluded) < m:
        raise InputError(f"m is {m}, but only {n - len(excluded)} items are not excluded")

    score_weight = number("the score weight", score_weight)
    if scores is None:
        weighted = np.zeros(n)
    elif function.takes_scores:
        weighted = items.numbers(scores, labels, n, "scores") * score_weight
        check_finite(weighted, "weighted score", MAX_MAGNITUDE)
    else:
        raise InputError(
            f"{function.name} takes no scores; to ask for enough score, put a lower limit on "
            "their total with --min-total (or Total(scores, at_least=...))"
        )
    pairs = CountedPairs(read_only(included))
    return {
        "oracle": distances,
        "objective_function": function if len(included) == m else function.counting(pairs),
        "m": m,
        "scores": read_only(weighted),
        "include": read_only(included),
        "exclude": read_only(excluded),
        "name": str(name),
        "constraints": aligned,
        "score_weight": score_weight,
        "given": GivenItems(None if labels is None else tuple(labels), points),
        "pairs": pairs,
    }


def _held_for(features: frozenset[Feature], graph: Distances) -> Distances:
    """Sparse distances as they are, or their matrix if one of the `features` needs that."""
    if not (needing := features & _ON_ALL_PAIRS):
        return graph
    reason = (
        f"a graph needs one for {' and '.join(sorted(needing))}, since each pair without an edge "
        "is at distance 0; the sum needs none, even with quotas and totals"
    )
    check_dense(len(graph), remedy=reason)
    return Matrix(read_only(graph.matrix()))


def _listed(constraints: Constraints) -> list[Constraint]:
    if isinstance(constraints, Constraint):
        return [constraints]
    listed = [] if constraints is None else items.listed(constraints, "constraints")
    for constraint in listed:
        if not isinstance(constraint, Constraint):
            raise InputError(
                "a constraint is a Quota(...), Total(...), Separation(...) or Distinct(), "
                f"not {constraint!r}"
            )
    return listed


def _checked_size(
    m: int | None, n: int, objective: Objective, constraints: Sequence[Constraint]
) -> int | None:
    if m is None:
        missing = "m, the number of items to choose, is missing; give it with -m (or m=)"
        if not objective.takes_free_size:
            only_max_min = "; only max-min can leave the size free" if constraints else ""
            raise InputError(missing + only_max_min)
        rules = [constraint.rules for constraint in constraints]
        if not any((each.is_quota | np.isfinite(each.lower)).any() for each in rules):
            raise InputError(f"{missing}, or let a quota or a least total decide the size")
        return None
    if (m := whole_number("m", m)) > n:
        raise InputError(f"m is {m}, but there are only {n} items")
    if m < objective.smallest_size:
        raise InputError(f"m is {m}, but {objective.name} needs two items to have a distance")
    return m
