"""Parquet files, whose columns keep their types. A column of equally long lists holds vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np

from mdpkit._support.arrays import read_only
from mdpkit._support.memory import check_memory
from mdpkit.errors import InputError
from mdpkit.io import files
from mdpkit.io.tables.base import Remedies, Table, cell_text, require

_UNNAMED_INDEX = "__index_level_0__"


class ParquetTable(Table):
    """The index that pandas has stored labels the rows, unless it merely numbers them."""

    suffix = ".parquet"

    def __init__(self, stored: Any) -> None:
        from pyarrow import types

        self.stored = stored
        self.names = [normalize("NFC", name.strip()) for name in stored.column_names]
        index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
        if index == [_UNNAMED_INDEX] == self.names[-1:] and types.is_integer(stored[-1].type):
            self.names.pop()
        elif len(index) == 1 and index[0] in stored.column_names:
            self.id_column = stored.column_names.index(index[0])

    def __len__(self) -> int:
        return self.stored.num_rows

    def take(self, rows: Sequence[int]) -> "ParquetTable":
        return ParquetTable(self.stored.take(np.array(rows, np.int64)))

    def text(self, column: int) -> list[str]:
        return list(map(cell_text, self.stored[column].to_pylist()))

    def is_missing(self, column: int) -> np.ndarray:
        return self.stored[column].is_null(nan_is_null=True).to_numpy()

    def typed(self, column: int) -> Any:
        from pyarrow import types

        values = self.stored[column]
        if types.is_nested(values.type):
            raise InputError(
                f"column {self.names[column]!r} holds lists; leave it out with --ignore"
            )
        if types.is_decimal(values.type):
            values = values.cast("float64")
        return values.to_pandas(date_as_object=False)

    def numbers(self, columns: Sequence[int], remedies: Remedies) -> np.ndarray:
        parts = [self._block(column, remedies) for column in columns]
        return read_only(parts[0] if len(parts) == 1 else np.hstack(parts))

    def save(self, path: Path) -> None:
        from pyarrow import parquet

        with files.replacing(path) as scratch, scratch.open("wb") as stream:
            parquet.write_table(self.stored, stream)

    def _block(self, column: int, remedies: Remedies) -> np.ndarray:
        """One column of numbers, or several from a column of vectors, in the stored type."""
        from pyarrow import compute, types

        values = self.stored[column]
        if values.null_count:
            raise self.refusal(int(self.is_missing(column).argmax()), column, remedies)
        if types.is_nested(values.type) and hasattr(values.type, "value_type"):
            lengths = compute.list_value_length(values).to_numpy()
            if (rows := np.flatnonzero(lengths != lengths[0])).size:
                raise InputError(
                    f"{self.place(rows[0], column)}: the list has {lengths[rows[0]]} numbers, "
                    f"and the first row's has {lengths[0]}"
                )
            values = compute.list_flatten(values)
        if types.is_decimal(values.type) or types.is_boolean(values.type):
            values = values.cast("float64")
        if not (types.is_floating(values.type) or types.is_integer(values.type)):
            raise InputError(
                f"column {self.names[column]!r} holds {values.type} values, not numbers; "
                + remedies.if_text
            )
        block = values.to_numpy().reshape(len(self), -1)
        if not (is_finite := np.isfinite(block).all(axis=1)).all():
            raise self.refusal(int(is_finite.argmin()), column, remedies)
        return block


def read_parquet(path: Path) -> ParquetTable:
    """The whole file."""
    require("pyarrow", ".parquet")
    from pyarrow import ArrowException, parquet

    with path.open("rb") as stream:
        try:
            source = parquet.ParquetFile(stream)
            groups = map(source.metadata.row_group, range(source.num_row_groups))
            check_memory(2 * sum(group.total_byte_size for group in groups), "this table")
            stored = source.read()
        except ArrowException as error:
            raise InputError(f"this is not a Parquet file, or is damaged ({error})") from None
    if stored.num_rows == 0:
        raise InputError("the file holds no rows")
    return ParquetTable(stored)
