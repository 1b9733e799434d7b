"""Starting, resuming or extending a campaign. Members may join; nothing recorded may change."""

import warnings
from collections.abc import Collection
from pathlib import Path

from mdpkit.benchmark.campaign import store
from mdpkit.benchmark.campaign.machine import environment
from mdpkit.benchmark.campaign.store import Campaign, Key
from mdpkit.errors import InputError

_DATA_GROUPS = ("instances", "datasets")


def resume(folder: Path, wanted: Campaign, keys: Collection[Key], retry_failed: bool) -> Campaign:
    """Make the locked `folder` ready for the runs with these keys, and return what it holds."""
    wanted = Campaign(wanted.kind, *store.as_stored([wanted.settings, wanted.members]))
    if store.holds_campaign(folder):
        campaign = store.read_campaign(folder)
        _check_compatible(folder, campaign, wanted)
        if retry_failed:
            _forget_failures(folder, campaign, set(keys))
        _warn_of_changed_code(campaign, wanted)
        for group, members in wanted.members.items():
            campaign.members[group] |= members
    elif any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files; give --out a new or empty folder")
    else:
        campaign = wanted

    has_work = not set(map(campaign.key, campaign.runs)).issuperset(keys)
    if has_work and (here := environment()) not in campaign.environments:
        campaign.environments.append(here)
    store.write_description(folder, campaign)
    store.prepare_to_append(folder)
    return campaign


def _check_compatible(folder: Path, stored: Campaign, wanted: Campaign) -> None:
    def refusal(fact: str, remedy: str) -> InputError:
        return InputError(f"{folder} {fact}; {remedy}, or use another folder")

    if stored.kind != wanted.kind:
        raise refusal(f"compares {stored.kind}", "add to it with its own command")
    for name, value in wanted.settings.items():
        if (before := stored.settings.get(name)) != value:
            raise refusal(f"was run with {name} = {before}, not {value}", "keep that setting")
    for group, members in wanted.members.items():
        for name, about in members.items():
            before = stored.members[group].get(name, about)["identity"]
            if before == about["identity"]:
                continue
            if group in _DATA_GROUPS:
                other = "other data"
                if group == "instances":
                    other += ", or another m, objective or constraint,"
                raise refusal(f"was run on {other} under the name {name}", "restore it")
            raise refusal(f"has {name} as {before}, not {about['identity']}", "rename this one")


def _forget_failures(folder: Path, campaign: Campaign, keys: set[Key]) -> None:
    kept = [run for run in campaign.runs if run["error"] is None or campaign.key(run) not in keys]
    if len(kept) < len(campaign.runs):
        store.replace_runs(folder, kept)
        campaign.runs[:] = kept


def _warn_of_changed_code(stored: Campaign, wanted: Campaign) -> None:
    """Not a refusal, since the change may be a comment, or the repair that a retry needs."""
    for group, members in wanted.members.items():
        field = group.removesuffix("s")
        for name, about in members.items():
            code = about.get("code")
            has_changed = stored.members[group].get(name, about).get("code", code) != code
            if has_changed and any(run[field] == name and not run["error"] for run in stored.runs):
                warnings.warn(
                    f"the code of {name} has changed, and its earlier runs are kept; "
                    "to keep the versions apart, give it a new label=",
                    stacklevel=2,
                )
