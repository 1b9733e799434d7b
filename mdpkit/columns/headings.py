"""What a column's name says about it."""

import re
from collections.abc import Sequence
from typing import Any

from mdpkit.errors import InputError

_WORD = re.compile("A+(?!a)|A?a+")  # A stands for a capital, and a for any other letter.
_ID_WORDS = {
    *("id", "uid", "uuid", "guid", "identifier", "fid", "gid", "oid", "cid", "objectid", "geoid"),
    *("geonameid", "osmid", "userid", "itemid", "rowid"),
}
# Columns that name the rows if their cells are serial numbers, or distinct text.
_NAMING_WORDS = {
    *("name", "no", "nr", "num", "number", "serial", "row", "idx", "key", "code"),
    *("rowname", "rownames"),
    *("item", "sample", "site", "station", "node", "point", "case", "record", "obs", "subject"),
    *("patient", "customer", "title", "address", "smiles", "country", "state", "county", "city"),
    *("town", "district", "place", "location", "depot", "store", "school", "company", "product"),
    *("gene", "protein", "compound", "molecule", "student"),
}
_QUANTITY_WORDS = {
    *("cost", "price", "age", "weight", "height", "length", "width", "depth", "size", "amount"),
    *("score", "value", "count", "capacity", "income", "dose", "temperature", "feature"),
}
_AXIS_FILLERS = {"coord", "coordinate", "point", "pos", "position", "center", "centre", "centroid"}
_UNITS = {
    *("m", "metres", "meters", "km", "kilometres", "kilometers", "ft", "mi", "miles", "deg"),
    *("s", "sec", "seconds", "min", "mins", "minutes", "h", "hours", "days"),
}
_LATITUDE = re.compile(r"lat|.*latitud.*|intptlat|breitengrad")
_LONGITUDE = re.compile(r"lon|lng|long|.*longitud.*|intptlong?|l(ä|ae)ngengrad")
# Beside these, lat and long mean lateral and longitudinal.
_MOTION_WORDS = {"acc", "accel", "acceleration", "vel", "velocity", "speed", "force", "jerk"}
_CLASS_NAMES = ("class", "label", "target", "classlabel")
_STARTS = {"from", "source", "src", "origin", "orig", "input", "start", "tail", "query", "von"}
_ENDS = {"to", "target", "dst", "destination", "dest", "near", "end", "head", "reference", "nach"}
_ITEM_WORDS = ("node", "vertex", "item", "site", "name", "city")


def words(name: Any) -> list[str]:
    """The words of a name such as centerLon or customer_id, in lower case."""
    if not isinstance(name, str):
        return []
    cases = "".join("A" if each.isupper() else "a" if each.isalpha() else " " for each in name)
    return [name[word.start() : word.end()].lower() for word in _WORD.finditer(cases)]


def is_unnamed(name: str) -> bool:
    """Whether the name is one that pandas, R or a spreadsheet gives to a column of row numbers."""
    return bool(re.fullmatch(r"|#|unnamed: \d+|__index_level_\d+__", name, re.IGNORECASE))


def says_id(name: str) -> bool:
    """Whether the name is like id or customer_id."""
    parts = words(name)
    return parts == ["index"] or bool(_ID_WORDS.intersection(parts[:1] + parts[-1:]))


def may_name_rows(name: str) -> bool:
    """Whether the name is like sample or order_no, which a measurement may have too."""
    return bool(_NAMING_WORDS.intersection(words(name)[-1:]))


def says_quantity(name: str) -> bool:
    """Whether the name is like x, cost or length_km."""
    return bool(axis(name) or unit(name) or _QUANTITY_WORDS.intersection(words(name)))


def unit(name: str) -> str:
    """The unit that a name such as minutes or distance_km ends in, if any."""
    return "".join(_UNITS.intersection(words(name)[-1:]))


def axis(name: Any) -> str | None:
    """Gives "x", "y" or "z" for a name such as X, x_km or easting."""
    parts = [word for word in words(name) if word not in _AXIS_FILLERS | _UNITS]
    axes = {
        "x": "x",
        "y": "y",
        "z": "z",
        "easting": "x",
        "northing": "y",
        "east": "x",
        "north": "y",
    }
    return axes.get(parts[0]) if len(parts) == 1 else None


def latitude_and_longitude(names: Sequence[Any]) -> tuple[int, int] | None:
    """The positions of the first columns that are named so."""
    latitude, longitude = _first(names, _LATITUDE), _first(names, _LONGITUDE)
    if latitude is None or longitude is None or latitude == longitude:
        return None
    return latitude, longitude


def is_longitude_first(names: Sequence[Any]) -> bool:
    """For two columns that are known to be a place. On a map, x is the longitude."""
    if len(names) != 2:
        return False
    if (latitude := _first(names, _LATITUDE)) is not None:
        return latitude == 1
    if (longitude := _first(names, _LONGITUDE)) is not None:
        return longitude == 0
    return list(map(axis, names)) == ["x", "y"]


def check_no_classes(names: Sequence[Any], remedy: str) -> None:
    """Refuse a column of classes among the features of rows that were given no labels."""
    for name in names:
        if "".join(words(name)) in _CLASS_NAMES and not any(map(str.isdigit, name)):
            raise InputError(f"column {name!r} looks like the classes, not a feature; {remedy}")


def _first(names: Sequence[Any], word: re.Pattern) -> int | None:
    for position, parts in enumerate(map(words, names)):
        if any(map(word.fullmatch, parts)) and _MOTION_WORDS.isdisjoint(parts):
            return position
    return None


def named_ends(names: list[str]) -> tuple[int, int] | None:
    """The columns that are named like from and to, or like node1 and node2."""
    parts = list(map(words, names))
    starts = [k for k, each in enumerate(parts) if _STARTS.intersection(each)]
    ends = [k for k, each in enumerate(parts) if _ENDS.intersection(each)]
    if starts and ends and starts[0] != ends[0]:
        return starts[0], ends[0]
    stems = [" ".join(word for word in each if len(word) > 1) for each in parts[:2]]
    names_items = len(stems) == 2 and (says_id(stems[0]) or stems[0] in _ITEM_WORDS)
    return (0, 1) if names_items and stems[0] == stems[1] else None
