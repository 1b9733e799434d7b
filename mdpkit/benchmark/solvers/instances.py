"""A campaign's instances: each is read and checked before anything runs, and given an identity."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import product
from typing import NamedTuple

from mdpkit._support.progress import Listener
from mdpkit._support.warning import warn
from mdpkit.benchmark.campaign import naming
from mdpkit.benchmark.campaign.store import Record
from mdpkit.benchmark.solvers.given_values import GIVEN, GivenValues
from mdpkit.benchmark.solvers.identity import problem_identity
from mdpkit.benchmark.solvers.sources import Loader
from mdpkit.errors import InputError
from mdpkit.mdplib import catalogue
from mdpkit.mdplib.catalogue import Reference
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
    references: GivenValues | None,
    published: Mapping[str, GivenValues],
    stored: Mapping[str, Record],
    progress: Listener,
) -> dict[str, Instance]:
    """Each source with each m of `sizes`, by name. `stored` describes the folder's instances."""
    instances: list[tuple[str, Callable[[], Problem], Record, Reference | None]] = []
    has_list = len(sizes) > 1
    identities = {about["identity"] for about in stored.values()}
    for (number, source), m in product(enumerate(loaders, 1), sizes):
        progress("reading instances", len(instances), len(loaders) * len(sizes))
        load = partial(source, m)
        problem = load()
        if (
            _exempts_pairs(problem)
            and problem_identity(counting_all_pairs(problem), stored) in identities
        ):
            shown = _with_m(problem.name or f"instance {number}", problem.m)
            warn(_OLD_MEANING.format(shown), UserWarning)
            problem = counting_all_pairs(problem)
            load = partial(_counting_all_pairs, load)
        reference = catalogue.reference(problem)
        about = _description(problem, reference, stored)
        name = naming.printable(problem.name or f"problem-{number}")
        if _is_named_with_m(name, about, has_list, stored):
            name = _with_m(name, problem.m)

        before = stored.get(name, {})
        reference = _given_reference(name, problem, has_list, references, before) or reference
        about["best_known"] = None if reference is None else reference.value
        about["reference"] = None if reference is None else asdict(reference)
        about["published"] = dict(before.get("published", {}))
        for rival, values in published.items():
            about["published"][rival] = values.find(name, problem, has_list)
        if isinstance(target, str) and before:
            _check_same_target(name, before, about)
        kept = _keeping(problem) if problem.n <= _MOST_KEPT_ITEMS else load
        instances.append((name, kept, about, reference))

    for values in filter(None, [references, *published.values()]):
        values.check_use()
    return naming.unique(
        "instance",
        [
            (name, Instance(load, about, catalogue.target_value(target, name, reference)))
            for name, load, about, reference in instances
        ],
    )


def _description(
    problem: Problem, reference: Reference | None, stored: Mapping[str, Record]
) -> Record:
    # Under another m or objective an instance has no reference, but still belongs to its set.
    entry = catalogue.find(reference.instance if reference else problem.name or "", problem.n)
    return {
        "identity": problem_identity(problem, stored),
        "n": problem.n,
        "m": problem.m,
        "objective": problem.criterion,
        "constraints": [str(constraint) for constraint in problem.constraints],
        "exempts_pairs": _exempts_pairs(problem),
        "set": "other" if entry is None else entry.set,
    }


def _exempts_pairs(problem: Problem) -> bool:
    return isinstance(problem, Problem) and exempts_pairs(problem)


def _given_reference(
    name: str, problem: Problem, has_list: bool, references: GivenValues | None, before: Record
) -> Reference | None:
    """The user's value from this call, or else from an earlier one."""
    if references and (own := references.find(name, problem, has_list)):
        return Reference(name, own.value, GIVEN, references.source, True, own.tolerance)
    stored = before.get("reference") or {}
    return Reference(**stored) if stored.get("status") == GIVEN else None


def _check_same_target(name: str, before: Record, now: Record) -> None:
    """Runs that stopped at the old value would pass for misses of a higher one."""
    old, new = before["best_known"], now["best_known"]
    if old is not None and (now["reference"] or {}).get("status") == GIVEN and new > old:
        raise InputError(
            f"this folder's runs on {name} aim at the reference value {old:.12g}, not {new:.12g}; "
            "keep that value or lower it, or use another folder"
        )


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
