"""The published max-min cases that fit a matrix, with their files and values."""

import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import mdpkit
from experiments.common import DATA
from experiments.saved_runs import CAMPAIGNS
from mdpkit import Problem, Quota
from mdpkit.mdplib import Reference
from mdpkit.mdplib.entries import FREE_SIZE, entries

SOURCE = DATA / "dispersion"
UNPACKED = CAMPAIGNS / "dispersion"
_ARCHIVES = {
    "Geo": "maxmin/geo.tar.xz",
    "Ran": "maxmin/ran.tar.xz",
    "Glover": "maxmin/glover.tar.xz",
    "pmed": "maxmin/pmed.tar.xz",
    "CDP": "constrained/cdp.tar.xz",
    "GDP": "constrained/gdp.tar.xz",
    "fair": "constrained/adult.zip",
}
_ADULT_FEATURES = slice(4, 10)


@dataclass(frozen=True)
class Case:
    """An instance and a size. Where nothing is published, the value is NaN."""

    family: str
    instance: str
    m: int | None
    published: Reference
    file_name: str
    quota: tuple[int, str, str] | None = None  # A column, and its groups' lower and upper limits.

    @property
    def label(self) -> str:
        """Such as "Geo 100 1 m=10 optimal". The last word is the published status."""
        family = "" if self.instance.startswith(self.family) else f"{self.family} "
        size = "" if self.m is None else f" m={self.m}"
        status = "optimal" if self.published.status == "optimal" else "open"
        return f"{family}{self.instance}{size} {status}"

    @property
    def path(self) -> Path:
        path = UNPACKED / self.file_name
        if not path.exists():
            shutil.unpack_archive(SOURCE / _ARCHIVES[self.family], UNPACKED)
        return path

    def read(self) -> Problem:
        if self.quota is None:
            file_format = {"format": "pmed"} if self.family == "pmed" else {}
            return mdpkit.read(self.path, self.m, objective="max-min", **file_format)
        rows = np.loadtxt(self.path, delimiter=",")
        column, *limits = self.quota
        lower, upper = (dict(enumerate(map(int, text.split()))) for text in limits)
        quota = Quota(rows[:, column].astype(int), at_least=lower, at_most=upper)
        features = rows[:, _ADULT_FEATURES]
        return Problem.from_points(features, self.m, objective="max-min", constraints=[quota])


def all_cases() -> list[Case]:
    return [*_catalogued(), *_fair()]


def _catalogued() -> Iterator[Case]:
    for entry in entries("max-min"):
        if entry.set in _ARCHIVES and entry.fingerprint is not None:
            values = entry.values or {str(entry.m): [math.nan, "", ""]}
            for size, (value, status, source, *details) in values.items():
                published = Reference(entry.name, value, status, source, True, *details)
                m = None if size == FREE_SIZE else int(size)
                yield Case(entry.set, entry.name, m, published, f"{entry.name}.txt")


def _fair() -> Iterator[Case]:
    optima = pd.read_csv(SOURCE / "constrained" / "fair.csv").query("statistic == 'optimum'")
    for row in optima.itertuples():
        published = Reference(row.grouping, row.value, "optimal", "Wang et al. 2023")
        quota = (row.group_column, row.lower, row.upper)
        yield Case("fair", row.grouping, row.k, published, row.file, quota)
