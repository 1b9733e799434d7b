"""Opening files, plain or compressed, and writing them whole or not at all."""

import bz2
import codecs
import csv
import gzip
import lzma
import os
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from mdpkit.errors import InputError, located

PathLike = str | os.PathLike[str]
_OPENERS: dict[str, Callable[..., TextIO]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def uncompressed(path: Path) -> Path:
    """The path without its .gz, .xz or .bz2."""
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    """Open `path` as text. Whatever goes wrong becomes an InputError that names the file."""
    with located(path):
        try:
            with _open(path, "rt", "utf-8-sig") as stream:
                yield stream
        except UnicodeDecodeError:
            raise InputError("this is not UTF-8 text; save it as UTF-8 text or CSV") from None
        except EOFError:
            raise InputError("the compressed file is truncated") from None
        except (OSError, lzma.LZMAError, zlib.error, csv.Error) as error:
            raise InputError(getattr(error, "strerror", None) or str(error)) from None


def byte_order_mark(stream: TextIO) -> str:
    """The mark that `reading` skips, to be written back: without it, Excel garbles accents."""
    marked = stream.buffer.peek(3).startswith(codecs.BOM_UTF8)  # type: ignore[attr-defined]
    return "\N{BYTE ORDER MARK}" * marked


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path with the same suffixes, which becomes `path` if the block succeeds."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if scratch.exists():
            scratch.unlink()


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    with replacing(path) as scratch, _open(scratch, "wt", "utf-8") as stream:
        yield stream


def _open(path: Path, mode: str, encoding: str) -> TextIO:
    return _OPENERS.get(path.suffix.lower(), open)(path, mode, encoding=encoding, newline="")
