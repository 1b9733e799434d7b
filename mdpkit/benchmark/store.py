"""A campaign's folder: `campaign.json` describes it, and `runs.jsonl` has a line per finished run."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import filelock
import pandas as pd

from mdpkit.benchmark.machine import environment
from mdpkit.errors import InputError
from mdpkit.io import files

_FORMAT, _VERSION = "mdpkit-campaign", 1
_DESCRIPTION, _RUNS, _LOCK = "campaign.json", "runs.jsonl", ".lock"
# For each kind of campaign, the fields that identify a run.
KEYS = {
    "solvers": ("instance", "solver", "seed"),
    "selectors": ("dataset", "method", "classifier", "repeat", "fold"),
}
Record = dict[str, Any]


@dataclass(frozen=True)
class Campaign:
    """`members` maps a group, such as "solvers", to what each name in it stands for."""

    kind: str
    settings: dict[str, Any]
    members: dict[str, dict[str, Record]]
    environments: list[Record]
    runs: list[Record]

    def key(self, run: Record) -> tuple:
        return tuple(run[field] for field in KEYS[self.kind])


class Writer:
    """Appends runs, each as one line that is flushed at once."""

    def __init__(self, campaign: Campaign, stream: TextIO) -> None:
        self.runs, self._key, self._stream = campaign.runs, campaign.key, stream
        self._done = set(map(self._key, self.runs))

    def has(self, *key: object) -> bool:
        return key in self._done

    def add(self, run: Record) -> None:
        if self._key(run) not in self._done:
            self._stream.write(_line(run))
            self._stream.flush()
            self._done.add(self._key(run))
            self.runs.append(run)


def load_runs(folder: files.PathLike) -> pd.DataFrame:
    """A campaign's finished runs, one to a row. It may still be running."""
    return as_frame(read_campaign(Path(folder)))


def as_frame(campaign: Campaign) -> pd.DataFrame:
    keys = list(KEYS[campaign.kind])
    frame = pd.DataFrame(campaign.runs, columns=None if campaign.runs else keys)
    if campaign.kind == "solvers":
        for field in ("n", "m", "set", "best_known"):
            facts = {name: about[field] for name, about in campaign.members["instances"].items()}
            frame[field] = frame["instance"].map(facts)

    def as_given(column: pd.Series) -> pd.Series:
        names = campaign.members.get(f"{column.name}s")
        return column if names is None else column.map({name: k for k, name in enumerate(names)})

    return frame.sort_values(keys, key=as_given, ignore_index=True)


def read_campaign(folder: Path) -> Campaign:
    if not (folder / _DESCRIPTION).is_file():
        raise InputError(
            f"{folder} holds no campaign; make one with `mdpkit compare` or `evaluate`"
        )
    with files.reading(folder / _DESCRIPTION) as stream:
        about = _parsed(stream.read(), "the file")
        if about.get("format") != _FORMAT:
            raise InputError("this is not a campaign of mdpkit")
        if about.get("version") != _VERSION:
            raise InputError(f"campaign format {about.get('version')!r} needs a newer mdpkit")
    runs = []
    if (folder / _RUNS).exists():
        with files.reading(folder / _RUNS) as stream:
            # A last line without its newline was cut short, and its run counts as not done.
            whole = (
                (k, line) for k, line in enumerate(stream, 1) if line[-1] == "\n" and line.strip()
            )
            runs = [_parsed(line, f"line {k}") for k, line in whole]
    return Campaign(about["kind"], about["settings"], about["members"], about["environments"], runs)


@contextmanager
def opened(
    folder: Path, kind: str, settings: Record, members: dict[str, dict], retry: Iterable[tuple] = ()
) -> Iterator[Writer]:
    """Start, resume or extend a campaign. New members may join; nothing recorded may change,
    except that the runs with the keys `retry` are forgotten if they failed."""
    settings, members = json.loads(
        json.dumps([settings, members], default=lambda scalar: scalar.item())
    )
    with _locked(folder):
        campaign = Campaign(kind, settings, {group: {} for group in members}, [], [])
        if (folder / _DESCRIPTION).exists():
            campaign = read_campaign(folder)
            _check_same(folder, campaign, kind, settings, members)
            _forget_failed(folder, campaign, set(retry))
            _warn_of_new_code(campaign, members)
        elif any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(f"{folder} holds other files; give --out a new or empty folder")
        for group, named in members.items():
            campaign.members[group] |= named
        if (here := environment()) not in campaign.environments:
            campaign.environments.append(here)
        about = {"format": _FORMAT, "version": _VERSION} | vars(campaign)
        with files.writing(folder / _DESCRIPTION) as stream:
            json.dump(
                {key: value for key, value in about.items() if key != "runs"}, stream, indent=1
            )
        if (folder / _RUNS).exists():
            os.truncate(folder / _RUNS, (folder / _RUNS).read_bytes().rfind(b"\n") + 1)
        with (folder / _RUNS).open("a", encoding="utf-8", newline="") as stream:
            yield Writer(campaign, stream)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / _LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"another process is writing to {folder}; wait, or use another folder"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def _check_same(folder: Path, old: Campaign, kind: str, settings: Record, members: dict) -> None:
    def refuse(what: str, remedy: str) -> None:
        raise InputError(f"{folder} {what}; {remedy}, or use another folder")

    if old.kind != kind:
        refuse(f"compares {old.kind}", "add to it with its own command")
    for name, value in settings.items():
        if old.settings.get(name) != value:
            refuse(
                f"was run with {name} = {old.settings.get(name)}, not {value}", "keep that setting"
            )
    for group, named in members.items():
        for name, about in named.items():
            if (before := old.members[group].get(name, about))["identity"] == about["identity"]:
                continue
            if group in ("instances", "datasets"):
                refuse(f"was run on other data, or another m, under the name {name}", "restore it")
            refuse(
                f"has {name} as {before['identity']}, not {about['identity']}", "rename this one"
            )


def _forget_failed(folder: Path, campaign: Campaign, keys: set[tuple]) -> None:
    kept = [run for run in campaign.runs if run["error"] is None or campaign.key(run) not in keys]
    if len(kept) < len(campaign.runs):
        with files.writing(folder / _RUNS) as stream:
            stream.writelines(map(_line, kept))
        campaign.runs[:] = kept


def _warn_of_new_code(old: Campaign, members: dict) -> None:
    """Not a refusal, since the change may be a comment, or the repair that a retry needs."""
    for group, named in members.items():
        for name, about in named.items():
            code, field = about.get("code"), group.removesuffix("s")
            changed = old.members[group].get(name, about).get("code", code) != code
            if changed and any(run[field] == name and not run["error"] for run in old.runs):
                warnings.warn(
                    f"the code of {name} has changed, and its earlier runs are kept; "
                    "to keep the versions apart, give it a new label=",
                    stacklevel=2,
                )


def _line(run: Record) -> str:
    return json.dumps(run, allow_nan=False, separators=(",", ":")) + "\n"


def _parsed(text: str, place: str) -> Record:
    with suppress(json.JSONDecodeError):
        if isinstance(record := json.loads(text), dict):
            return record
    raise InputError(f"{place} is damaged: it is not a JSON object")
