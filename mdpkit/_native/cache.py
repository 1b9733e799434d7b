"""numba's disk cache, made safe across upgrades and damaged files, and quick to load."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys

_LOG = logging.getLogger("mdpkit.compilation")
_ONCE = "Compiling the kernels that this needs. That happens once, and is not on the clock."
_EVERY_TIME = (
    "Compiling the kernels that this needs. That happens every time, as the cache cannot be "
    "written; set NUMBA_CACHE_DIR to a folder that can."
)
_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (mdpkit[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_for(function: Callable[..., Any]) -> Any:
    """What numba's dispatcher of `function` should use as its cache."""
    try:
        return _KernelCache(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        return _NoCache()


class _KernelCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba looks only at the kernel's own file, and so would miss a change in what it calls.
        stamp = _source_digest(Path(function.__code__.co_filename))
        # It writes the index before the code. With the digest in their names, a write that fails
        # cannot leave a new index on old code.
        self._stem = f"{self._impl.filename_base}.{stamp[:12]}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, self._stem, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first load all that its compiler needs, which is most of a small solve's
        # time. Compiled code needs only the runtime.
        rtsys.initialize(context)
        try:
            compiled = self._load_overload(signature, context)
        except Exception:  # Unpickling a damaged or outdated file may raise anything.
            compiled = None
            with suppress(OSError):
                self.flush()
        if compiled is None:
            _LOG.info(_ONCE)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*"):
                if not path.name.startswith(self._stem):
                    path.unlink(missing_ok=True)
            super().save_overload(signature, compiled)
        except Exception:  # A full disk, or a damaged file that cannot be replaced.
            _LOG.info(_EVERY_TIME)


class _NoCache(caching.NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _LOG.info(_EVERY_TIME)


@cache
def _source_digest(path: Path) -> str:
    """Of a module, and of every module of ours that it imports, however indirectly, and of numba."""
    found = {path}
    unread = [path]
    while unread:
        new = _imports(unread.pop()) - found
        found |= new
        unread += new
    sources = b"".join(source.read_bytes() for source in sorted(found))
    return hashlib.sha256(numba.__version__.encode() + sources).hexdigest()


@cache
def _imports(path: Path) -> frozenset[Path]:
    candidates = set()
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        stem = _SOURCE_ROOT.joinpath(*module.split("."))
        candidates |= {stem.with_suffix(".py"), stem / "__init__.py"}
        candidates |= {stem / f"{name}.py" for name in re.findall(r"\w+", names)}
    return frozenset(candidate for candidate in candidates if candidate.is_file())
