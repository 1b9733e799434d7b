"""The migration of solutions before format 3, whose options left the rest to other defaults."""

from collections.abc import Iterator
from dataclasses import replace

from mdpkit.io.options import ReadOptions


def old_readings(reading: ReadOptions) -> Iterator[ReadOptions]:
    """The ways to spell out what such a solution may have meant. Its size and value tell which."""
    told = ReadOptions(letter_case="keep", packed_bits=False, similarity=False)
    reading = told.overridden_by(reading)
    # An instance's own limits were dropped under -m, and a workbook's first sheet was taken.
    sources = [reading, replace(reading, ignore=["capacity", "cost"], columns=[])]
    sources += [replace(reading, sheet=1)] if reading.sheet is None else []
    for source in sources:
        for na in ("name", "missing"):
            for header in (None, True, False) if source.header is None else (source.header,):
                today = replace(source, na=na, header=header)
                yield today
                if not (today.symmetrise or today.similarity):  # Ids and places were plain numbers.
                    yield replace(today, format=today.format or "points", heeds_names=False)
