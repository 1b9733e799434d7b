"""Rebuild mdpkit/mdplib/groups.jsonl from TPSDP's published values and MDGPLIB's files."""

import csv
import json
import re
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import combinations
from pathlib import Path

import mdpkit
from experiments.common import DATA, ROOT
from mdpkit.mdplib.entries import FREE_SIZE
from mdpkit.mdplib.fingerprints import fingerprint
from mdpkit.model.groups.sizes import sizes_text

SOURCE = "TPSDP, Yang et al. 2022"
MOST_ENUMERATED_ITEMS = 12


@contextmanager
def mdgplib() -> Iterator[Path]:
    """A folder with MDGPLIB's files, for as long as it is needed."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("mdgplib.tar.xz", "mdgplib_n960.tar.xz"):
            with tarfile.open(DATA / "groups" / name) as archive:
                archive.extractall(folder, filter="data")
        yield Path(folder)


def published() -> dict[str, dict[str, str]]:
    with (DATA / "groups" / "tpsdp_values.csv").open(encoding="utf-8") as stream:
        return {row["instance"]: row for row in csv.DictReader(stream)}


def enumerated_optimum(grouping: mdpkit.Grouping) -> float:
    distances = grouping.distances.tolist()

    @cache
    def best(left: frozenset[int], group: int) -> float:
        if group == grouping.m:
            return -float("inf") if left else 0.0
        least, most = grouping.sizes[group]
        sets = (each for size in range(least, most + 1) for each in combinations(left, size))
        values = (
            sum(distances[i][j] for i, j in combinations(each, 2))
            + best(left - set(each), group + 1)
            for each in sets
        )
        return max(values, default=-float("inf"))

    return round(best(frozenset(range(grouping.n)), 0), 6)


def entry(name: str, row: dict[str, str] | None, path: Path | None) -> dict:
    family = name.partition("_")[0]
    grouping = None if path is None else mdpkit.read(path)
    if family.startswith("MDG"):
        distances = mdpkit.load(re.sub(r"_n\d+_.*", "", name)).distances
        sizes = f"{row['groups']}x{row['min_size']}-{row['max_size']}"
        grouping = mdpkit.Grouping.from_distances(distances, sizes)
    sizes = FREE_SIZE if grouping is None else sizes_text(grouping.sizes.T)
    values = {}
    if row is not None:
        values[sizes] = [float(row["best"]), "published", SOURCE]
    elif grouping.n <= MOST_ENUMERATED_ITEMS:
        values[sizes] = [enumerated_optimum(grouping), "optimal", "computed: enumeration"]
    return {
        "name": name,
        "set": f"groups-{family}",
        "n": int(row["n"]) if grouping is None else grouping.n,
        "m": int(row["groups"]) if grouping is None else grouping.m,
        "fingerprint": None if grouping is None else fingerprint(grouping),
        "values": values,
    }


def main() -> None:
    rows = published()
    with mdgplib() as folder:
        paths = {path.stem: path for path in folder.rglob("*.txt")}
        entries = [entry(name, rows.get(name), paths.get(name)) for name in sorted(rows | paths)]
    text = "".join(json.dumps(each) + "\n" for each in entries)
    (ROOT / "mdpkit" / "mdplib" / "groups.jsonl").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
