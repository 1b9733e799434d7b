"""The migration of solutions before format 3, whose options left the rest to other defaults."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mdpkit.io.contents import OWN_LIMITS
from mdpkit.io.options import ReadOptions
from mdpkit.io.tables.formats import WORKBOOK_SUFFIXES


def old_readings(path: Path, reading: ReadOptions) -> Iterator[ReadOptions]:
    """The ways to spell out what such a solution may have meant. Its size and value tell which."""
    told = ReadOptions(letter_case="keep", packed_bits=False, similarity=False)
    reading = told.overridden_by(reading)
    # An instance's own limits were dropped under -m, and a workbook's first sheet was taken.
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        other = replace(reading, sheet=reading.sheet or 1)
    else:
        other = replace(reading, ignore=list(OWN_LIMITS), columns=[])
    has_names = reading.column_rules or reading.metric_name == "gower"
    with_point = replace(reading, decimal=reading.decimal or ".")  # A doubtful 1.200 was 1.2.
    for source in (reading, other, with_point):
        for na in ("name", "missing") if has_names else ("name",):
            for header in (None, True, False) if source.header is None else (source.header,):
                today = replace(source, na=na, header=header)
                yield today
                if not (today.symmetrise or today.similarity):  # Ids and places were plain numbers.
                    yield replace(today, format=today.format or "points", heeds_names=False)
