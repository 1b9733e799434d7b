"""numpy's .npy files, which stay mapped in their own type, scipy's .npz, and Matrix Market."""

import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_memory
from mdpkit.columns.base import cell_text
from mdpkit.columns.frames import typed_frame
from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.tables.base import Remedies, Table

_CHARACTERS_AT_ONCE = 1 << 22
_MTX_HEAD = re.compile(rb"(%.*\n|\n)*.*\n")
# scipy reads a number up to the first character that does not suit the field, and drops the rest.
_MTX_FAULTS = {
    "real": re.compile(rb"[^-+.\deE\s]"),
    "integer": re.compile(rb"[^-+\d\s](?<!\.)|\.(?!0*\s)"),
    "pattern": re.compile(rb"(?m)^\S+[ \t]+\S+[ \t]"),
}


class ArrayTable(Table):
    """A dense or sparse array. Its columns go by number, from 1."""

    has_header = False

    def __init__(self, values: Any) -> None:
        self.values = values
        self.is_sparse = not isinstance(values, np.ndarray)
        self.suffix = ".npz" if self.is_sparse else ".npy"
        self._grid = values[:, None] if values.ndim == 1 else values

    @cached_property
    def names(self) -> list[str]:  # type: ignore[override]
        """Built only when a column is asked for: sparse rows may have millions."""
        return [str(k + 1) for k in range(self._grid.shape[1])]

    def __len__(self) -> int:
        return self.values.shape[0]

    def take(self, rows: Sequence[int]) -> "ArrayTable":
        part = ArrayTable(self.values[np.array(rows, np.int64)])
        part.suffix, part.conventions = self.suffix, self.conventions
        part.file_rows = self.in_file(rows)
        return part

    def texts(self, columns: Sequence[int]) -> list[list[str]]:
        return [list(map(cell_text, self._column(column).tolist())) for column in columns]

    def frame(self, columns: Sequence[int]) -> Any:
        import pandas as pd

        frame = pd.DataFrame({self.names[column]: self._column(column) for column in columns})
        return typed_frame(frame, self.conventions)

    def has_gap(self, columns: Sequence[int]) -> np.ndarray:
        if self.values.dtype.kind != "f":
            return super().has_gap(columns)
        return np.any([np.isnan(self._column(column)) for column in columns], axis=0)

    def may_name_rows(self, columns: list[int]) -> list[int]:
        return []

    def check_no_totals(self, values: Any) -> None:
        """Arrays come from programs, which add none."""

    def numbers(self, columns: Sequence[int], remedies: Remedies) -> Any:
        if self.values.dtype.kind not in "biuf":
            raise InputError(f"the array holds {self.values.dtype} values, not real numbers")
        if len(columns) == 1:
            values = self._column(columns[0])
            if not (is_finite := np.isfinite(values)).all():
                raise self.refusal(int(is_finite.argmin()), columns[0], remedies)
            return values[:, None]
        if columns and list(columns) == list(range(columns[0], columns[-1] + 1)):
            return self._grid[:, columns[0] : columns[-1] + 1]  # A view, which copies nothing.
        return self._grid[:, list(columns)]

    def check_output(self, path: Path) -> None:
        if self.is_sparse and path.suffix.lower() != self.suffix:
            raise InputError(f"cannot write {path}: sparse rows stay sparse; name it {self.suffix}")
        super().check_output(path)

    def save(self, path: Path) -> None:
        with files.replacing(path) as scratch, scratch.open("wb") as stream:
            if self.suffix == ".mtx":
                from scipy.io import mmwrite

                mmwrite(stream, self.values)
            elif self.is_sparse:
                from scipy import sparse

                sparse.save_npz(stream, self.values)
            else:
                np.save(stream, self.values)

    def _column(self, column: int) -> np.ndarray:
        return self._grid[:, [column]].toarray()[:, 0] if self.is_sparse else self._grid[:, column]


def read_npy(path: Path) -> ArrayTable:
    """Nothing is copied: the file's pages are read as they are used."""
    try:
        return _checked(np.lib.format.open_memmap(path, mode="r"))
    except InputError:
        raise
    except (ValueError, EOFError) as error:
        raise InputError(f"not a .npy array: {error}") from None


def read_npz(path: Path) -> ArrayTable:
    """A matrix from `scipy.sparse.save_npz`, or the only array from `numpy.savez`."""
    from scipy import sparse

    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
            names = archive.files
            only = read_only(archive[names[0]]) if len(names) == 1 else None
        if "format" in names:
            only = sparse.load_npz(path).tocsr()
            only.check_format()  # Compiled loops trust its indices.
    except (ValueError, KeyError, AttributeError, NotImplementedError, zipfile.BadZipFile) as error:
        raise InputError(f"not a .npz file of scipy's or numpy's: {error}") from None
    if only is None:
        raise InputError(
            f"it holds {len(names)} arrays ({', '.join(names)}); save the points alone, "
            "with numpy.save or scipy.sparse.save_npz"
        )
    return _checked(only)


def read_matrix_market(stream: TextIO) -> ArrayTable:
    """A sparse or dense matrix. One that is declared symmetric lists only a triangle."""
    from scipy.io import mminfo, mmread

    batches = iter(lambda: stream.readlines(_CHARACTERS_AT_ONCE), [])
    parts = ("\n".join([*map(str.strip, batch), ""]).encode() for batch in batches)
    text = b"".join(parts)
    try:
        rows, columns, entries, _, field, _ = mminfo(io.BytesIO(text))
        check_memory(32 * entries + 8 * (rows + columns), "this matrix")
        _check_entries(text, field)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # On its type.
            values = mmread(io.BytesIO(text))
    except InputError:
        raise
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"not a valid Matrix Market file: {error}") from None
    table = _checked(values if isinstance(values, np.ndarray) else _listed_once(values, text))
    table.suffix = ".mtx"
    return table


def _check_entries(text: bytes, field: str) -> None:
    head = _MTX_HEAD.match(text)
    if head and field in _MTX_FAULTS and (fault := _MTX_FAULTS[field].search(text, head.end())):
        start = 1 + text.rfind(b"\n", 0, fault.start())
        entry = text[start : text.index(b"\n", start)].decode()[:40]
        raise InputError(f"line {_line_at(text, start)}: {entry!r} is not a plain {field} entry")


def _line_at(text: bytes, position: int) -> int:
    return 1 + text.count(b"\n", 0, position)


def _listed_once(entries: Any, text: bytes) -> Any:
    """As rows. Some programs add up an entry that is repeated, and others keep the last."""
    rows = entries.tocsr()
    if rows.nnz == entries.nnz:
        return rows
    cells = np.sort(entries.row.astype(np.int64) * rows.shape[1] + entries.col)
    i, j = (k + 1 for k in divmod(int(cells[np.diff(cells).argmin()]), rows.shape[1]))
    mirrored = "" if b"general" in text[: text.index(b"\n")].lower() else rf"|{j}[ \t]+{i}"
    *_, last = re.finditer(rf"(?m)^({i}[ \t]+{j}{mirrored})\s".encode(), text)
    line = _line_at(text, last.start())
    raise InputError(f"line {line}: the entry {i} {j} is listed again; keep one, or their sum")


def _checked(values: Any) -> ArrayTable:
    if values.ndim not in (1, 2) or 0 in values.shape:
        raise InputError(f"the array must have a row for each item, not the shape {values.shape}")
    return ArrayTable(values)
