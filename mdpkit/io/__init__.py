"""Instance files, data tables and solution files, read and written.

`reader` tells what kind of file it has, and hands it to `instances/` (the layouts of benchmark
libraries), `matrices/` (distances as users hold them) or `tables/` (a row for each item). All give
`Contents`, from which a Problem is built. This package may import `model` and the layers below it.
"""

from mdpkit.io.instances.writer import write
from mdpkit.io.reader import SUFFIXES, read
from mdpkit.io.rows import write_rows

__all__ = ["SUFFIXES", "read", "write", "write_rows"]
