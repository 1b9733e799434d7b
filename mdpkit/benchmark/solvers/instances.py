"""A campaign's instances: each is read and checked before anything runs, and given an identity."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import product
from typing import NamedTuple

from mdpkit._support.progress import Listener
from mdpkit.benchmark.campaign import naming
from mdpkit.benchmark.campaign.store import Record
from mdpkit.benchmark.solvers.identity import problem_identity
from mdpkit.benchmark.solvers.sources import Loader
from mdpkit.mdplib import catalogue
from mdpkit.model.exemptions import counting_all_pairs, exempts_pairs
from mdpkit.model.problem import Problem

_MOST_KEPT_ITEMS = 500  # Larger instances are read again when their turn comes.
_OLD_MEANING = (
    "this folder's runs on {} count the pairs of two included items, so new runs on it do too; "
    "to leave those pairs out, use another folder"
)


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
    progress: Listener,
) -> dict[str, Instance]:
    """Each source with each m of `sizes`, by name. `stored` describes the folder's instances."""
    instances: list[tuple[str, Instance]] = []
    identities = {about["identity"] for about in stored.values()}
    for (number, source), m in product(enumerate(loaders, 1), sizes):
        progress("reading instances", len(instances), len(loaders) * len(sizes))
        load = partial(source, m)
        problem = load()
        if (
            exempts_pairs(problem)
            and problem_identity(counting_all_pairs(problem), stored) in identities
        ):
            shown = _with_m(problem.name or f"instance {number}", problem.m)
            warnings.warn(_OLD_MEANING.format(shown), stacklevel=3)
            problem = counting_all_pairs(problem)
            load = partial(_counting_all_pairs, load)
        reference = catalogue.reference(problem)
        instance = Instance(
            load=_keeping(problem) if problem.n <= _MOST_KEPT_ITEMS else load,
            description=_description(problem, reference, stored),
            target=catalogue.target_value(target, problem, reference),
        )
        name = naming.printable(problem.name or f"problem-{number}")
        if _is_named_with_m(name, instance.description, len(sizes) > 1, stored):
            name = _with_m(name, problem.m)
        instances.append((name, instance))
    return naming.unique("instance", instances)


def _description(
    problem: Problem, reference: catalogue.Reference | None, stored: Mapping[str, Record]
) -> Record:
    # Under another m or objective an instance has no reference, but still belongs to its set.
    entry = catalogue.find(reference.instance if reference else problem.name or "", problem.n)
    return {
        "identity": problem_identity(problem, stored),
        "n": problem.n,
        "m": problem.m,
        "objective": problem.criterion,
        "constraints": [str(constraint) for constraint in problem.constraints],
        "exempts_pairs": exempts_pairs(problem),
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


def _counting_all_pairs(load: Callable[[], Problem]) -> Problem:
    return counting_all_pairs(load())


def _keeping(problem: Problem) -> Callable[[], Problem]:
    return lambda: problem
