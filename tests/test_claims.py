"""The headlines follow from the stored evidence."""

import json
from collections import Counter

import pandas as pd
import pytest

from experiments.common import ROOT
from experiments.maxsum import race
from mdpkit.mdplib.entries import find

# An older table of Contardo's already calls these values optimal.
KNOWN_BEFORE = {"rl11849-m20", "d15112-m20", "d18512-m20", "bm33708-m20", "sra104815-m15"}


def test_the_counts_of_records_are_those_of_the_stored_sets():
    stored, proved = Counter(), Counter()
    for path in ROOT.glob("experiments/records/*/*.json"):
        record = json.loads(path.read_text(encoding="utf-8"))
        if path.stem not in KNOWN_BEFORE and (entry := find(record["name"])):
            stored[entry.set] += 1
            proved[entry.set] += record.get("status") == "optimal"
    readme, page = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/records.md"))
    kinds = "{GDP} of GDP, {Geo} of Geo and {TSPLIB} of TSPLIB".format_map(proved)
    assert f"{proved.total()} cases: {kinds}" in readme
    assert f"{stored['CDP'] + stored['GDP']} of 60 values" in readme
    assert f"the optimum of {proved.total()} max-min cases" in page
    assert all(f"| {stored[kind]} | {proved[kind]} |" in page for kind in ("CDP", "GDP"))


@pytest.mark.parametrize("faster", race.BUILDS)
def test_the_race_leads_with_the_faster_build_and_needs_both(faster):
    seconds = {"auto": 0.5} | dict.fromkeys(race.BUILDS, 20.0) | {faster: 2.0}
    runs = pd.DataFrame({"solver": seconds.keys(), "seconds": seconds.values()})
    runs = runs.assign(instance="a", limit=40, shortfall=0)
    (verdict,) = race.verdict(race.summary(runs))
    assert f"is 4.0 times as fast as `{faster}`, the faster build" in verdict
    assert "It is 40.0 times" in verdict
    assert race.verdict(race.summary(runs[runs["solver"] != faster])) == []
