"""Objects named in text, such as `obma:population=20` or `my_module.MySolver:depth=3`."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from mdpkit._support.arguments import one_of
from mdpkit.errors import InputError

_KEYWORDS = {"true": True, "false": False, "none": None}


def build(kind: str, spec: str, registry: Mapping[str, str | Callable[..., Any]]) -> Any:
    """Construct what `spec` names: an entry of `registry`, or a class by its import path."""
    name, settings = parse(spec)
    entry = name if "." in name else registry[one_of(kind, name, registry)]
    factory = _imported(kind, entry) if isinstance(entry, str) else entry
    signature = inspect.signature(factory)
    try:
        signature.bind(**settings)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no parameters"
        raise InputError(f"{kind} {name} {error}; it takes {takes}") from None
    try:
        return factory(**settings)
    except Exception as error:  # The class may be the user's, and raise anything.
        raise InputError(f"{kind} {name}: {error}") from None


def parse(spec: str) -> tuple[str, dict[str, Any]]:
    """Split `name:key=value,key=value` into the name and its settings."""
    name, _, rest = spec.partition(":")
    settings = {}
    for setting in filter(None, re.split(r",(?=\s*\w+\s*=)", rest)):
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(
                f"in {spec!r}, write each parameter as name=value, and a class as module.Class"
            )
        settings[key.strip()] = _literal(value.strip())
    return name.strip(), settings


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _KEYWORDS.get(text.lower(), text)


def _imported(kind: str, path: str) -> Callable[..., Any]:
    module, _, attribute = path.rpartition(".")
    try:
        factory = getattr(import_module(module), attribute)
    except Exception as error:  # Importing runs the user's code, which may raise anything.
        remedy = "; write it as module.Class" if attribute == "py" else ""
        raise InputError(f"cannot import the {kind} {path}: {error}{remedy}") from None
    if not callable(factory):
        raise InputError(f"the {kind} {path} is not a class")
    return factory
