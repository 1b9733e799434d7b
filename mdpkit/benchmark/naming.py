"""Names for what takes part in a campaign, and identities that tell when it has changed."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from mdpkit.benchmark.program import Command
from mdpkit.errors import InputError

_NAMED = re.compile(r"([^=:]+)=(.+)", re.DOTALL)


def named(kind: str, given: Any, build: Callable[[Any], Any]) -> dict[str, Any]:
    """From a mapping, or a list of objects and of texts such as `small=obma:population=5`."""
    if isinstance(given, Mapping):
        pairs = [(str(name), build(spec)) for name, spec in given.items()]
    else:
        several = isinstance(given, list | tuple | set)
        pairs = [_one(spec, build) for spec in (given if several else [given])]
    return unique(kind, pairs)


def unique(kind: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, member in pairs:
        if name in members:
            raise InputError(f"two {kind}s are named {name!r}; give each its own name")
        members[name] = member
    if not members:
        raise InputError(f"give at least one {kind}")
    return members


def identities(members: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    def about(member: Any) -> dict[str, str]:
        package = type(member).__module__.partition(".")[0]
        if isinstance(member, Command):
            return {
                "identity": identity(member),
                "code": digest(*(np.fromfile(path, np.uint8) for path in member._files())),
            }
        if package in ("mdpkit", "builtins"):
            return {"identity": identity(member)}
        return {
            "identity": f"{package}.{identity(member)}",
            "code": digest(list(_source(member).encode())),
        }

    return {name: about(member) for name, member in members.items()}


def identity(thing: Any) -> str:
    """The class, and the parameters that differ from their defaults. Leaving the defaults out lets
    a campaign resume under a later release that has more parameters."""
    if isinstance(thing, np.ndarray):
        return f"array({digest(thing)})"
    if isinstance(thing, list | tuple):
        return f"[{', '.join(map(identity, thing))}]"
    if isinstance(thing, Mapping):
        return f"{{{', '.join(f'{identity(k)}: {identity(v)}' for k, v in thing.items())}}}"
    if inspect.isroutine(thing) or inspect.isclass(thing):
        return thing.__qualname__
    if not hasattr(thing, "__dict__"):
        return re.sub(r" at 0x\w+", "", repr(thing))
    parameters = inspect.signature(type(thing)).parameters
    if all(hasattr(thing, name) for name in parameters):
        texts = {name: identity(getattr(thing, name)) for name in parameters}
        settings = [
            f"{k}={text}" for k, text in texts.items() if text != identity(parameters[k].default)
        ]
    else:  # It keeps its parameters under other names.
        plain = (str, int, float, bool, tuple, list, dict)
        settings = [f"{k}={identity(v)}" for k, v in vars(thing).items() if isinstance(v, plain)]
    return f"{type(thing).__name__}({', '.join(settings)})"


def digest(*arrays: Any) -> str:
    hashed = hashlib.sha256()
    for array in map(np.ascontiguousarray, arrays):
        hashed.update(repr(array.shape).encode())
        hashed.update(array.data if array.dtype.kind in "biuf" else repr(array.tolist()).encode())
    return hashed.hexdigest()[:16]


def _source(member: Any) -> str:
    """The class's module, or the class alone in a script, whose other lines run the campaign."""
    kind = type(member)
    try:
        return inspect.getsource(
            kind if kind.__module__ == "__main__" else sys.modules[kind.__module__]
        )
    except (OSError, TypeError, KeyError):  # It was typed at a prompt, or compiled.
        return ""


def _one(spec: Any, build: Callable[[Any], Any]) -> tuple[str, Any]:
    if not isinstance(spec, str):
        return identity(spec).removesuffix("()"), build(spec)
    match = _NAMED.fullmatch(spec)
    return (match[1].strip(), build(match[2])) if match else (spec, build(spec))
