"""Rebuild mdpkit/mdplib/max-min.jsonl from the tables of published values and the instances' files."""

import csv
import json
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mdpkit
from experiments.common import DATA, ROOT
from mdpkit.mdplib.entries import FREE_SIZE
from mdpkit.mdplib.fingerprints import max_min_fingerprint

# For each set: its archive, and its table of values.
SETS = {
    "Glover": ("maxmin/glover.tar.xz", "maxmin/geo_ran.csv"),
    "Geo": ("maxmin/geo.tar.xz", "maxmin/geo_ran.csv"),
    "Ran": ("maxmin/ran.tar.xz", "maxmin/geo_ran.csv"),
    "pmed": ("maxmin/pmed.tar.xz", "maxmin/pmed.csv"),
    "TSPLIB": ("maxmin/tsplib.tar.xz", "maxmin/tsplib.csv"),
    "CDP": ("constrained/cdp.tar.xz", "constrained/cdp.csv"),
    "GDP": ("constrained/gdp.tar.xz", "constrained/gdp.csv"),
}
SOURCES = {
    None: "Contardo",
    "Lu et al. 2023 (Gurobi optimum of Marti et al. 2021)": "Martí et al. 2021, in Lu et al. 2023",
    "Rosati and Schaerf 2024 (solution file)": "Rosati and Schaerf 2024",
    "Radanovic GVNS (best of 30 runs)": "Radanović",
}


def published(row: dict[str, str]) -> list:
    """The value, its status and its source; then its tolerance and upper bound, where it has them."""
    value = float(row["value"])
    source = SOURCES.get(row.get("source"), row.get("source"))
    if row["proved"] != "true" and "upper_bound" in row:
        return [value, "lower-bound", source, 0.0, float(row["upper_bound"])]
    tolerance = float(row.get("tolerance", 0))
    status = "optimal" if row["proved"] == "true" else "best-known"
    return [value, status, source, tolerance] if tolerance else [value, status, source]


def entries(set_name: str) -> Iterator[dict]:
    archive, table = (DATA / "dispersion" / name for name in SETS[set_name])
    rows = list(csv.DictReader(table.read_text(encoding="utf-8").splitlines()))
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
        paths = {path.stem: path for path in Path(folder).rglob("*") if path.is_file()}
        if set_name == "pmed":  # All 40 are in use, though few have a published value.
            names = sorted(paths, key=lambda name: int(name.removeprefix("pmed")))
        else:
            names = [
                name for name in dict.fromkeys(row["instance"] for row in rows) if name in paths
            ]
        for name in names:
            cases = [row for row in rows if row["instance"] == name]
            m = int(cases[0]["m"]) if cases and "m" in cases[0] else None
            problem = mdpkit.read(paths[name], m, objective="max-min")
            yield {
                "name": name,
                "set": set_name,
                "n": problem.n,
                "m": problem.m if len(cases) <= 1 else None,
                "fingerprint": max_min_fingerprint(problem),
                "values": {row.get("m", FREE_SIZE): published(row) for row in cases},
            }


def main() -> None:
    lines = [json.dumps(entry, ensure_ascii=False) for name in SETS for entry in entries(name)]
    (ROOT / "mdpkit" / "mdplib" / "max-min.jsonl").write_text("\n".join(lines) + "\n", "utf-8")
    print(f"{len(lines)} instances")


if __name__ == "__main__":
    main()
