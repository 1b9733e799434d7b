"""Instance files, data tables and solution files, read and written.

`reader` tells what kind of file it has, and hands it to `instances/` (the layouts of benchmark
libraries) or `tables/` (a row for each item). Both give `Contents`, from which a Problem is built.
This package may import `model`, `distances` and `_support`.
"""

from mdpkit.io.instances.writer import write
from mdpkit.io.reader import SUFFIXES, read
from mdpkit.io.rows import write_rows

__all__ = ["SUFFIXES", "read", "write", "write_rows"]
