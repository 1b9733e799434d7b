"""Identities, which tell whether a name still stands for the same thing when a campaign resumes.

Stored campaigns hold them, so the identity of a given thing may never change.
"""

import hashlib
import inspect
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from mdpkit._support.blocks import blocks

_PLAIN_TYPES = (str, int, float, bool, tuple, list, dict)


def identity(thing: Any) -> str:
    """The class, and the parameters that differ from their defaults.

    Leaving the defaults out lets a campaign resume under a release that has more parameters.
    """
    if isinstance(thing, np.ndarray):
        return f"array({digest(thing)})"
    if isinstance(thing, list | tuple):
        return f"[{', '.join(map(identity, thing))}]"
    if isinstance(thing, Mapping):
        entries = (f"{identity(key)}: {identity(value)}" for key, value in thing.items())
        return f"{{{', '.join(entries)}}}"
    if inspect.isroutine(thing) or inspect.isclass(thing):
        return thing.__qualname__
    if not hasattr(thing, "__dict__"):
        return re.sub(r" at 0x\w+", "", repr(thing))
    settings = (f"{name}={text}" for name, text in _settings(thing).items())
    return f"{type(thing).__name__}({', '.join(settings)})"


class Digest:
    """A short hash of the shapes and contents of arrays."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def add(self, values: Any, dtype: type | None = None) -> None:
        """Take in an array, as if it had the type `dtype`. No whole copy of it is made."""
        array = np.atleast_1d(values)
        self._hash.update(repr(array.shape).encode())
        if array.dtype.kind not in "biuf":
            self._hash.update(repr(array.tolist()).encode())
            return
        for rows in blocks(len(array), array[:1].size):
            self._hash.update(np.ascontiguousarray(array[rows], dtype).data)

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]


def digest(*arrays: Any) -> str:
    """The `Digest` of these arrays."""
    hashed = Digest()
    for array in arrays:
        hashed.add(array)
    return str(hashed)


def canonical_rows(matrix: Any) -> sparse.csr_array:
    """A copy of a sparse matrix, whose arrays do not depend on how the matrix was stored."""
    rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def _settings(thing: Any) -> dict[str, str]:
    parameters = inspect.signature(type(thing)).parameters
    if not all(hasattr(thing, name) for name in parameters):  # It keeps them under other names.
        attributes = vars(thing).items()
        return {name: identity(v) for name, v in attributes if isinstance(v, _PLAIN_TYPES)}
    texts = {name: identity(getattr(thing, name)) for name in parameters}
    return {
        name: text for name, text in texts.items() if text != identity(parameters[name].default)
    }
