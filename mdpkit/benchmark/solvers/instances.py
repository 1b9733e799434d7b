"""A campaign's instances: each is read and checked before anything runs, and given an identity."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mdpkit.benchmark.campaign import naming
from mdpkit.benchmark.campaign.identities import Digest, digest
from mdpkit.benchmark.campaign.planner import ProgressCallback
from mdpkit.benchmark.campaign.store import Record
from mdpkit.benchmark.solvers.sources import Loader
from mdpkit.mdplib import catalogue
from mdpkit.model.features import BASIC_FEATURES
from mdpkit.model.problem import Problem

_MOST_KEPT_ITEMS = 500  # Larger instances are read again when their turn comes.


class Instance(NamedTuple):
    """How to get the problem, what the folder keeps of it, and the value at which runs stop."""

    load: Callable[[], Problem]
    description: Record
    target: float | None


def read_instances(
    loaders: Sequence[Loader],
    sizes: Sequence[int | None],
    *,
    target: float | str | None,
    stored: Mapping[str, Record],
    progress: ProgressCallback,
) -> dict[str, Instance]:
    """Each source with each m of `sizes`, by name. `stored` describes the folder's instances."""
    instances: list[tuple[str, Instance]] = []
    for (number, load), m in product(enumerate(loaders, 1), sizes):
        progress("reading instances", len(instances), len(loaders) * len(sizes))
        problem = load(m)
        reference = catalogue.reference(problem)
        instance = Instance(
            load=_keeping(problem) if problem.n <= _MOST_KEPT_ITEMS else partial(load, m),
            description=_description(problem, reference),
            target=catalogue.target_value(target, problem, reference),
        )
        name = naming.printable(problem.name or f"problem-{number}")
        if _is_named_with_m(name, instance.description, len(sizes) > 1, stored):
            name = _with_m(name, problem.m)
        instances.append((name, instance))
    return naming.unique("instance", instances)


def problem_identity(problem: Problem) -> str:
    """A digest of all that decides which sets are feasible, and what they are worth."""
    parts: list[Any] = [
        [_distances_identity(problem)],
        [problem.m],
        problem.scores,
        problem.include,
        problem.exclude,
    ]
    if problem.features - BASIC_FEATURES:  # Others keep the identity that format 1 gave them.
        rules = problem.rules
        parts += [[problem.criterion], [float(rules.separation)], [bool(rules.distinct)]]
        if rules.row_count:
            parts += [*_sparse_parts(rules.matrix), rules.lower, rules.upper]
    return digest(*parts)


def _distances_identity(problem: Problem) -> str:
    """From the points where they tell, since a matrix may be far too large to go through."""
    content = problem.oracle.content()
    if content is None:
        return catalogue.fingerprint(problem)
    hashed = Digest()
    if sparse.issparse(problem.points):
        content = (*_sparse_parts(problem.points), *content)
    elif problem.points is not None:
        hashed.add(problem.points, np.float64)  # The same numbers in any type are the same data.
    else:  # The content alone may speak of only the first points.
        hashed.add(problem.oracle.block(slice(0, 1), slice(None)), np.float32)
    for part in content:
        hashed.add(part)
    return str(hashed)


def _sparse_parts(matrix: Any) -> list[np.ndarray]:
    """Arrays that do not depend on how the matrix is stored."""
    rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    positions = (rows.shape, rows.indptr, rows.indices)
    return [*(np.asarray(part, np.int64) for part in positions), rows.data]


def _description(problem: Problem, reference: catalogue.Reference | None) -> Record:
    # Under another m or objective an instance has no reference, but still belongs to its set.
    entry = catalogue.find(reference.instance if reference else problem.name or "", problem.n)
    return {
        "identity": problem_identity(problem),
        "n": problem.n,
        "m": problem.m,
        "objective": problem.criterion,
        "constraints": [str(constraint) for constraint in problem.constraints],
        "set": "other" if entry is None else entry.set,
        "best_known": None if reference is None else reference.value,
        "reference": None if reference is None else asdict(reference),
    }


def _is_named_with_m(
    name: str, description: Record, has_list: bool, stored: Mapping[str, Record]
) -> bool:
    """An instance keeps its stored name when the list of m grows or shrinks, and so counts once."""
    if name in stored and stored[name]["identity"] == description["identity"]:
        return False
    return has_list or _with_m(name, description["m"]) in stored


def _with_m(name: str, m: int | None) -> str:
    return f"{name} m={m}"


def _keeping(problem: Problem) -> Callable[[], Problem]:
    return lambda: problem
