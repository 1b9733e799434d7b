"""Solving with the mdpkit of any checkout, so that two versions can take turns."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Self

# It runs under both versions, so it keeps to the interface of 0.1.0.
_WORKER = """
import functools, json, sys, mdpkit
load = functools.lru_cache(20)(mdpkit.load)
for line in sys.stdin:
    name, options = json.loads(line)
    result = mdpkit.solve(load(name), **options)
    fields = ("status", "stop_reason", "objective", "gap", "seconds")
    print(json.dumps({field: getattr(result, field) for field in fields}), flush=True)
"""


class Version:
    """A process that solves MDPLIB instances by name."""

    def __init__(self, checkout: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _WORKER],
            cwd=checkout,
            env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def solve(self, name: str, **options: Any) -> dict[str, Any]:
        print(json.dumps([name, options]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())
