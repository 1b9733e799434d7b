"""The names of a campaign's members: its instances, solvers, data sets, methods and classifiers."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from mdpkit._support import specs
from mdpkit.benchmark.campaign.identities import identity
from mdpkit.benchmark.program import is_command
from mdpkit.errors import InputError

_LABELLED = re.compile(r"([^=:]+)=(.+)", re.DOTALL)


def named(kind: str, given: Any, build: Callable[[Any], Any]) -> dict[str, Any]:
    """Build each member, and give it a name.

    `given` is a mapping of names to members, or one member, or a list of them. A member is an
    object, or a text such as `obma`, `small=obma:population=5` or `obma:population=4|10|20`.
    """
    if isinstance(given, Mapping):
        labelled: list[tuple[str | None, Any]] = [(str(name), spec) for name, spec in given.items()]
    else:
        several = given if isinstance(given, list | tuple | set) else [given]
        labelled = [_split_label(spec) for spec in several]
    variants = (variant for label, spec in labelled for variant in _variants(label, spec))
    return unique(kind, [(name, build(spec)) for name, spec in variants])


def unique(kind: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs of name and member as a dict. There must be some, and no name may repeat."""
    members: dict[str, Any] = {}
    for given_name, member in pairs:
        name = printable(given_name)
        if name in members:
            raise InputError(f"two {kind}s are named {name!r}; give each its own name")
        members[name] = member
    if not members:
        raise InputError(f"give at least one {kind}")
    return members


def printable(text: str) -> str:
    """`text` with escapes for what UTF-8 cannot hold, such as a stray byte of a file's name."""
    return text.encode(errors="backslashreplace").decode()


def _split_label(spec: Any) -> tuple[str | None, Any]:
    if isinstance(spec, str) and (match := _LABELLED.fullmatch(spec)):
        return match[1].strip(), match[2]
    return None, spec


def _variants(label: str | None, spec: Any) -> Iterator[tuple[str, Any]]:
    """A name and a spec for each combination of the listed values."""
    if not isinstance(spec, str):
        yield label or identity(spec).removesuffix("()"), spec
        return
    variants = [spec] if is_command(spec) else specs.expand(spec)
    if len(variants) == 1:
        yield label or spec, spec
        return
    settings = [specs.parse(variant)[1] for variant in variants]
    varied = [key for key in settings[0] if len({repr(each[key]) for each in settings}) > 1]
    for variant, values in zip(variants, settings, strict=True):
        shown = ",".join(f"{key}={values[key]}" for key in varied)
        yield variant if label is None else f"{label}:{shown}", variant
