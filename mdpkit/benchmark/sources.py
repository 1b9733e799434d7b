"""The instances of a campaign: files, folders, zips, MDPLIB's names and sets, or Problems."""

import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from mdpkit._support.memory import check_memory
from mdpkit.benchmark.naming import digest
from mdpkit.errors import InputError, located
from mdpkit.io import files, read
from mdpkit.mdplib import catalogue
from mdpkit.model.problem import Problem

Loader = Callable[[], Problem]
_SUFFIXES = (".txt", ".csv", ".tsv", ".npy", ".dat", ".sparse", ".mdp")


def loaders(sources: Any, m: int | None, reading: dict[str, Any]) -> Iterator[Loader]:
    """A function for each instance, so that they need not all be in memory at once."""
    if isinstance(sources, Mapping):
        for name, source in sources.items():
            for load in loaders([source], m, reading):
                yield partial(lambda load, name: replace(load(), name=str(name)), load, name)
        return
    for source in [sources] if isinstance(sources, str | Path | Problem) else sources:
        if isinstance(source, Problem):
            if m not in (None, source.m):
                raise InputError(f"{source!r} has its own m; leave m out")
            yield partial(lambda problem: problem, source)
        elif (path := Path(source)).is_dir():
            campaigns = {found.parent for found in path.rglob("campaign.json")}
            inside = (
                p.relative_to(path) for p in path.rglob("*") if campaigns.isdisjoint(p.parents)
            )
            for name in _instances_among(path, list(map(str, inside))):
                yield partial(read, path / name, m, **reading)
        elif path.suffix.lower() == ".zip":
            with _archive(path) as archive:
                for name in _instances_among(path, archive.namelist()):
                    yield partial(_read_member, path, name, m, reading)
        elif path.exists() or path.suffix or len(path.parts) > 1:
            yield partial(read, path, m, **reading)
        else:
            is_set = str(source).casefold() in map(str.casefold, catalogue.set_names())
            for name in catalogue.names(str(source)) if is_set else [str(source)]:
                yield partial(catalogue.load_with, name, m, **reading)


def description(problem: Problem) -> dict[str, Any]:
    """What the store keeps of an instance."""
    known = catalogue.reference(problem)
    if (parts := problem.oracle.content()) is not None:
        content = digest(problem.points, *parts)
    else:
        content = catalogue.fingerprint(problem)
    entry = None if known is None else catalogue.find(known.instance)
    return {
        "identity": digest(
            [content], [problem.m], problem.scores, problem.include, problem.exclude
        ),
        "n": problem.n,
        "m": problem.m,
        "set": "other" if entry is None else entry.set,
        "best_known": None if known is None else known.value,
        "reference": None if known is None else vars(known),
    }


def _instances_among(place: Path, names: list[str]) -> list[str]:
    def is_instance(name: str) -> bool:
        path = files.uncompressed(Path(name))
        hidden = any(part.startswith((".", "__")) for part in path.parts)
        return path.suffix.lower() in _SUFFIXES and not hidden and path.stem.lower() != "readme"

    def natural(name: str) -> list:
        return [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

    if found := sorted(filter(is_instance, names), key=natural):
        return found
    raise InputError(f"{place} holds no files that end in {', '.join(_SUFFIXES)}")


def _archive(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _read_member(path: Path, name: str, m: int | None, reading: dict[str, Any]) -> Problem:
    with _archive(path) as archive, tempfile.TemporaryDirectory() as folder, located(path):
        check_memory(archive.getinfo(name).file_size, name)
        copy = Path(folder, PurePosixPath(name).name)
        try:
            copy.write_bytes(archive.read(name))
            return read(copy, m, **reading)
        except (InputError, zipfile.BadZipFile, RuntimeError) as error:
            raise InputError(str(error).replace(str(copy), name)) from None
