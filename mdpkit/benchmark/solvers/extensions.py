"""Solvers that add constraints of their own, as with `extend=`, and so solve another problem."""

from dataclasses import replace

import numpy as np

from mdpkit.benchmark.campaign.identities import digest
from mdpkit.benchmark.campaign.store import Campaign
from mdpkit.benchmark.execution.tasks import pickled
from mdpkit.model.run import Solver
from mdpkit.solvers.choosing import adds_constraints


def extension_name(solver: Solver, name: str) -> str | None:
    """A name that two solvers share only if they add the same constraints. None if it adds none."""
    if not adds_constraints(solver):
        return None
    extend = getattr(solver, "extend", solver)
    content = np.frombuffer(pickled(extend, name), np.uint8)
    return f"{getattr(extend, '__name__', type(extend).__name__)} {digest(content)[:6]}"


def with_extensions_apart(campaign: Campaign) -> Campaign:
    """The campaign with each extended problem as an instance of its own, without a reference."""
    instances = dict(campaign.members["instances"])
    runs = []
    for run in campaign.runs:
        extension = campaign.members["solvers"][run["solver"]].get("extension")
        if extension is None:
            runs.append(run)
            continue
        name = f"{run['instance']} + {extension}"
        about = instances[run["instance"]]
        constraints = [*about.get("constraints", ()), extension]
        instances[name] = about | {
            "best_known": None,
            "reference": None,
            "constraints": constraints,
        }
        runs.append(run | {"instance": name})
    return replace(campaign, members=campaign.members | {"instances": instances}, runs=runs)
