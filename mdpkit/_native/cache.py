"""Machine code on disk, in one folder for all of a user's environments and processes.

Each file's name is a digest of all that its code depends on, and no path is part of that. So
versions and machines can share the folder.
"""

import hashlib
import pickle
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, config, serialize
from numba.core.runtime import rtsys

from mdpkit._native.compilation import announce_compiling, tell_once
from mdpkit._native.helpers import start_helpers

_NOT_KEPT = (
    "mdpkit cannot write to {}, so it will compile again next time. "
    "Set NUMBA_CACHE_DIR to a folder that it can write to."
)
_CHECKSUM_BYTES = 4
_LONGEST_WAIT_SECONDS = 60  # For another process, which may be suspended.
_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (mdpkit[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_folder() -> Path:
    """`NUMBA_CACHE_DIR` moves it."""
    if config.CACHE_DIR:
        return Path(config.CACHE_DIR, "mdpkit")
    return platformdirs.user_cache_path("mdpkit", appauthor=False)


class KernelCache(caching.NullCache):
    """What numba's dispatcher of `function` loads from, and saves to."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.claims = ExitStack()  # Other processes wait for missing code until this is closed.

    def load_overload(self, signature: tuple, context: Any) -> Any:
        path = self._path(signature, context)
        if (pickled := _read(path)) is None:
            self._claim(path)
            pickled = _read(path)  # Another process may have compiled it meanwhile.
        if pickled is None:
            return None
        # numba would first load all that its compiler needs, which is most of a small solve's
        # time. Compiled code needs only the runtime.
        rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(pickled))  # noqa: SLF001

    def save_overload(self, signature: tuple, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Addresses, which hold only in this process.
            return
        pickled = serialize.dumps(compiled._reduce())  # noqa: SLF001
        try:
            self._path(signature, compiled.target_context).write_bytes(_checksum(pickled) + pickled)
        except OSError:
            tell_once(_NOT_KEPT.format(cache_folder()))

    def _claim(self, path: Path) -> None:
        """Say that the code is missing, and let one process at a time compile it."""
        from filelock import FileLock

        announce_compiling()
        start_helpers()
        with suppress(OSError, NotImplementedError):  # It then may be compiled twice.
            path.parent.mkdir(parents=True, exist_ok=True)
            self.claims.enter_context(FileLock(f"{path}.lock", _LONGEST_WAIT_SECONDS))

    def _path(self, signature: tuple, context: Any) -> Path:
        function = self._function
        versions = (sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__)
        processor = context.codegen().magic_tuple()
        settings = (config.OPT, config.BOUNDSCHECK, config.LOOP_VECTORIZE, config.SLP_VECTORIZE)
        sources = _source_digest(Path(function.__code__.co_filename))
        key = repr((function.__module__, signature, sources, versions, processor, settings))
        name = f"{function.__qualname__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"
        return cache_folder() / name


def _read(path: Path) -> bytes | None:
    """None for a file that is missing, half written or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    pickled = content[_CHECKSUM_BYTES:]
    return pickled if content[:_CHECKSUM_BYTES] == _checksum(pickled) else None


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


@cache
def _source_digest(path: Path) -> str:
    """Of a module, and of every module of ours that it imports, however indirectly."""
    found = {path}
    unread = [path]
    while unread:
        new = _imports(unread.pop()) - found
        found |= new
        unread += new
    sources = b"".join(source.read_bytes() for source in sorted(found))
    return hashlib.sha256(sources).hexdigest()


@cache
def _imports(path: Path) -> frozenset[Path]:
    candidates = set()
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        stem = _SOURCE_ROOT.joinpath(*module.split("."))
        candidates |= {stem.with_suffix(".py"), stem / "__init__.py"}
        candidates |= {stem / f"{name}.py" for name in re.findall(r"\w+", names)}
    return frozenset(candidate for candidate in candidates if candidate.is_file())
