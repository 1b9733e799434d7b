"""Where the studies find their data and peers, and leave their results."""

import os
import re
from pathlib import Path

import pandas as pd

from mdpkit.benchmark.reporting.tables import ReportTable

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("MDPKIT_TEST_DATA", ROOT.parent / "shared"))
PEERS = Path(os.environ.get("MDPKIT_PEERS", ROOT.parent / "peers"))
RESULTS = ROOT / "experiments" / "results"
RECORDS = ROOT / "experiments" / "records"
os.environ.setdefault("MDPKIT_DATA", str(DATA))

FIRST_SEED = 500  # Seeds from here on were not used while tuning.
_IN_FULL = ("reference", "objective", "obma's objective", "Le and Koch's best")


def table(rows: pd.DataFrame | list, columns: list[str] | None = None) -> str:
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows, columns=columns)
    text = ReportTable("", "", frame, in_full=_IN_FULL).markdown()
    return re.sub(r"\\([][`])", r"\1", text)  # The text is our own, so its links and code stay.
