"""Instance files, data tables and solution files, read and written."""

from mdpkit.io.instances import write
from mdpkit.io.reader import read

__all__ = ["read", "write"]
