"""Opening files, plain or compressed, and writing them whole or not at all."""

import bz2
import codecs
import csv
import gzip
import lzma
import os
import shutil
import stat
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from mdpkit.errors import InputError, located

PathLike = str | os.PathLike[str]
_OPENERS: dict[str, Callable[..., TextIO]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def uncompressed(path: Path) -> Path:
    """The path without its .gz, .xz or .bz2."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def problem_name(path: Path) -> str:
    """The file's name without its endings. Bytes that are not text are spelled out."""
    name = uncompressed(path).name
    if Path(name).suffix[1:2].isalpha():
        name = name.rpartition(".")[0]
    return name.encode(errors="backslashreplace").decode()


def are_same(first: PathLike, second: PathLike) -> bool:
    """Whether both paths lead to one file that exists."""
    return Path(first).exists() and Path(second).exists() and Path(first).samefile(second)


def check_not_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    """Refuse to write over a file that is read."""
    if any(are_same(output, given) for given in inputs):
        raise InputError(f"{output} is the input, and would be overwritten; choose another name")


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Whatever goes wrong while `path` is read becomes an InputError that names it."""
    with located(path):
        try:
            yield
        except EOFError:
            raise InputError("the compressed file is truncated") from None
        except (OSError, lzma.LZMAError, zlib.error, csv.Error) as error:
            raise InputError(getattr(error, "strerror", None) or str(error)) from None


@contextmanager
def reading(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open `path` as text, in UTF-8 unless `encoding` names another. Errors are as in `opening`."""
    codec = _codec(encoding)
    with opening(path):
        try:
            with _open(path, "rt", "utf-8-sig" if codec == "utf-8" else codec) as stream:
                yield stream
        except UnicodeError:
            raise InputError(
                f"this is not {encoding or 'UTF-8'} text; name its encoding with --encoding "
                "(such as cp1252 or utf-16), or save it as UTF-8"
            ) from None


def encoding_of(stream: TextIO) -> str:
    """How to write text like that of a stream which is still at its start.

    A byte-order mark is kept: without it, Excel garbles accents.
    """
    if stream.encoding != "utf-8-sig":
        return stream.encoding
    is_marked = stream.buffer.peek(3).startswith(codecs.BOM_UTF8)  # type: ignore[attr-defined]
    return "utf-8-sig" if is_marked else "utf-8"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path with the same suffixes, which becomes `path` if the block succeeds.

    A file that is replaced keeps its permissions.
    """
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        if target.exists():
            scratch.touch(0o600)  # Private while it is written, as the target may be.
        yield scratch
        if target.exists():
            _copy_permissions(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if scratch.exists():
            scratch.unlink()


@contextmanager
def writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Open `path` for text, which appears there once the block succeeds."""
    with replacing(path) as scratch, _open(scratch, "wt", encoding, "backslashreplace") as stream:
        yield stream


def _copy_permissions(old: Path, new: Path) -> None:
    before = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, before.st_gid)
            os.chown(new, before.st_uid, -1)  # Only the superuser may.
    with suppress(OSError):  # Some file systems have no permissions.
        shutil.copystat(old, new)  # Unlike the mode alone, this brings an access control list.
        os.utime(new)
        if new.stat().st_gid != before.st_gid:  # The group's rights were meant for other people.
            new.chmod(stat.S_IMODE(before.st_mode) & ~stat.S_IRWXG)


def _codec(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")  # Also refuses codecs that are not for text, such as hex.
        return codecs.lookup(encoding or "utf-8").name
    except (LookupError, TypeError, ValueError):
        raise InputError(f"unknown encoding {encoding!r}; try cp1252, latin-1 or utf-16") from None


def _open(path: Path, mode: str, encoding: str, errors: str = "strict") -> TextIO:
    opener = _OPENERS.get(path.suffix.lower(), open)
    return opener(path, mode, encoding=encoding, errors=errors, newline="")
