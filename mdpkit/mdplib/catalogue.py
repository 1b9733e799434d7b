"""MDPLIB's instances by name, and their reference values by content."""

import difflib
import hashlib
import json
import os
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from mdpkit._support.arguments import one_of
from mdpkit._support.arrays import read_only
from mdpkit._support.blocks import blocks
from mdpkit._support.memory import check_dense
from mdpkit.distances.matrix import Matrix
from mdpkit.errors import InputError, located
from mdpkit.io import files
from mdpkit.io.options import ReadOptions
from mdpkit.io.reader import Contents, read_contents
from mdpkit.mdplib import large
from mdpkit.model.problem import Problem

HOME_PAGE = "https://www.uv.es/rmarti/paper/mdp.html"


@dataclass(frozen=True)
class Reference:
    """A reference value of an MDPLIB instance.

    Attributes
    ----------
    instance : its full name.
    status : "optimal", "best-known", or "unconfirmed" for a value that no later work reached.
    source : who published it, or how it was computed.
    verified : whether the problem's distances were matched, and not only its name.
    """

    instance: str
    value: float
    status: str
    source: str
    verified: bool = True


@dataclass(frozen=True)
class Entry:
    name: str
    set: str
    n: int
    m: int | None
    fingerprint: str | None
    values: dict[str, list]  # For each m: the value, its status and its source.

    @property
    def short_name(self) -> str:
        return re.sub(r"_n\d+_m\d+$|_coor$", "", self.name).replace("GKD_d", "GKD-d")

    @property
    def generated(self) -> bool:
        return self.set in large.SETS


def names(set: str | None = None) -> list[str]:
    """The full names of all instances, or of those in one set, such as "MDG-a"."""
    wanted = None if set is None else one_of("MDPLIB set", set, set_names())
    return [entry.name for entry in entries() if wanted in (None, entry.set)]


def load(name: str, m: int | None = None) -> Problem:
    """An MDPLIB instance by its short or full name, in any letter case.

    The MDG, p3000 and p5000 sets are generated. Others are looked for under `$MDPKIT_DATA`.
    """
    contents = load_contents(name)
    with located(contents.name):
        return contents.problem(m, ReadOptions())


def load_with(name: str, m: int | None, **keywords: Any) -> Problem:
    """As `load`, with keywords of `mdpkit.read`. Those that describe a file are passed over, so
    that one set of keywords serves a mix of files and names."""
    contents = load_contents(name)
    with located(contents.name):
        return contents.problem(m, ReadOptions(**keywords))


def reference(problem: Problem) -> Reference | None:
    """The reference value for `problem`, if it is an MDPLIB instance with a listed m."""
    if problem.features:
        return None
    m = str(problem.m)
    candidates = [entry for entry in entries() if entry.n == problem.n and m in entry.values]
    digest = fingerprint(problem) if candidates else ""
    for entry in candidates:
        if entry.fingerprint == digest:
            return Reference(entry.name, *entry.values[m])
    named = find(problem.name)
    if named is not None and named in candidates and named.fingerprint is None:
        value, status, source = named.values[m]
        return Reference(named.name, value, status, source, verified=False)
    return None


def target_value(
    target: float | str | None, problem: Problem, known: Reference | None
) -> float | None:
    """`target` as a number, where it may be "best-known"."""
    if not isinstance(target, str):
        return target
    one_of("target", target, ["best-known"])
    if known is None:
        raise InputError(
            f"{problem.name} has no best known value for m = {problem.m}; give a number"
        )
    return known.value


def fingerprint(problem: Problem) -> str:
    """A hash of the distances as float64, so the same for any layout of one instance."""
    digest = hashlib.sha256()
    for rows in blocks(problem.n, problem.n):
        block = problem.oracle.block(rows, slice(None)) + 0.0  # Turns -0.0 into 0.0.
        digest.update(block.astype("<f8", copy=False).data)
    return digest.hexdigest()[:16]


@cache
def entries() -> list[Entry]:
    text = package_files(__package__).joinpath("catalogue.jsonl").read_text(encoding="utf-8")
    return [Entry(**json.loads(line)) for line in text.splitlines()]


def set_names() -> list[str]:
    return list(dict.fromkeys(entry.set for entry in entries()))


def find(name: str) -> Entry | None:
    return _by_spelling().get(_spelling(name))


def load_contents(name: str) -> Contents:
    if (entry := find(name)) is None:
        close = difflib.get_close_matches(_spelling(name), _by_spelling(), 1, 0.7)
        hint = f"did you mean {_by_spelling()[close[0]].short_name}?" if close else None
        raise InputError(f"{name!r} is not an MDPLIB instance; {hint or 'see `mdpkit list`'}")
    if entry.generated:
        check_dense(entry.n)
        values = large.matrix(entry.set, int(entry.short_name.rpartition("_")[2]), entry.n)
        return Contents(entry.name, Matrix(read_only(values)), entry.m)
    if (path := stored_files().get(entry.name)) is None:
        raise InputError(
            f"{entry.name} cannot be generated, and is not under $MDPKIT_DATA; download it from "
            f"{HOME_PAGE} and set MDPKIT_DATA to its folder"
        )
    return read_contents(path, ReadOptions())


def stored_files() -> dict[str, Path]:
    """The files under `$MDPKIT_DATA` that are named after an instance, by its full name."""
    folder = os.environ.get("MDPKIT_DATA")
    paths = sorted(Path(folder).expanduser().rglob("*")) if folder else []
    found = ((find(files.uncompressed(path).stem), path) for path in paths if path.is_file())
    return {entry.name: path for entry, path in found if entry is not None}


@cache
def _by_spelling() -> dict[str, Entry]:
    return {_spelling(name): e for e in entries() for name in (e.name, e.short_name)}


def _spelling(name: str) -> str:
    return name.strip().casefold().replace("-", "_")
