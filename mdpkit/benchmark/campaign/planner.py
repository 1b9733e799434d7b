"""The planner: finds the runs that a folder lacks, has them run, and stores each as it ends."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

import pandas as pd

from mdpkit._support.progress import Listener
from mdpkit.benchmark.campaign import store
from mdpkit.benchmark.campaign.resuming import members_named, resume
from mdpkit.benchmark.campaign.store import Campaign, Key, Record
from mdpkit.benchmark.execution.tasks import Runner, Task


class Ledger:
    """The runs that a campaign has, and those that it still lacks.

    Attributes
    ----------
    runs : list of dict
        All finished runs, those of earlier calls included.
    missing : set
        The keys of the runs that are wanted and not finished.
    """

    def __init__(
        self, folder: Path, campaign: Campaign, wanted: list[Key], progress: Listener
    ) -> None:
        self.runs = campaign.runs
        self.missing = set(wanted).difference(map(campaign.key, campaign.runs))
        self._folder = folder
        self._key = campaign.key
        self._total = len(self.missing)
        self._progress = progress
        progress("running", 0, self._total)

    def add(self, run: Record) -> None:
        """Store a finished run."""
        store.append_run(self._folder, run)
        self.runs.append(run)
        self.missing.remove(self._key(run))
        self._progress("running", self._total - len(self.missing), self._total)


class Plan(Protocol):
    """What one kind of campaign tells the planner."""

    def description(self) -> Campaign:
        """The kind, the settings and the members."""

    def keys(self) -> list[Key]:
        """The keys of all the runs wanted."""

    def tasks(self, ledger: Ledger) -> Iterator[Task]:
        """Tasks for the missing runs. Each adds at least one of them to the ledger."""


def run_campaign(
    plan: Plan,
    folder: Path,
    runner: Runner,
    *,
    retry_failed: bool,
    rerun: str | Iterable[str],
    progress: Listener,
) -> pd.DataFrame:
    """Complete `plan` in `folder`, and return all the folder's runs."""
    description = plan.description()
    keys = plan.keys()
    again = members_named(description, [rerun] if isinstance(rerun, str) else list(rerun or ()))
    with store.locked(folder):
        campaign = resume(folder, description, keys, retry_failed, again)
        ledger = Ledger(folder, campaign, keys, progress)
        while ledger.missing:  # A job that is ended midway leaves its other runs for a next round.
            runner(plan.tasks(ledger))
    return store.load_runs(folder)
