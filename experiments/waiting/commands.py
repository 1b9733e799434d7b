"""The whole wait, from the command to the answer. Run it with nothing else running."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mdpkit
from experiments.common import FIRST_SEED, ROOT, table
from experiments.examples import examples
from experiments.saved_runs import saved
from experiments.timing import seconds
from mdpkit.mdplib import names, reference

MDPKIT = [sys.executable, "-m", "mdpkit"]
DEMO = "solve MDG-a_21 --target best-known --time-limit 120"
WARM_USES = {
    "a file of MDG-a_21, to its best known value": "{file} --target best-known --seed {seed}",
    "a matrix of 50 items": "instances/gkd-like_n50_m10.txt",
    "a table of 80 sites": "instances/sites.csv -m 8 --id name --columns x,y",
}
FIRST_ROUNDS, WARM_ROUNDS = 3, 15
FULL_EVERY = 8  # Every so many instances also get the full ten seconds.


def wall_time(command: list[str], cache: str) -> float:
    environment = os.environ | {"NUMBA_CACHE_DIR": cache}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "instances", Path(scratch, "instances"))
        options = {"cwd": scratch, "env": environment, "check": True, "capture_output": True}
        return seconds(partial(subprocess.run, command, **options))


def first_uses() -> Iterator[dict]:
    jobs = [("The demo", MDPKIT + DEMO.split()), *examples(ROOT / "README.md")]
    for name, command in [*jobs * FIRST_ROUNDS, ("`mdpkit compile`", [*MDPKIT, "compile"])]:
        with tempfile.TemporaryDirectory() as cache:
            first, again = (wall_time(command, cache) for _ in range(2))
        yield {"job": name, "first use, s": first, "once compiled, s": again}


def warm_uses() -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "MDG-a_21.txt")
        mdpkit.write(mdpkit.load("MDG-a_21"), file)
        for name, job in WARM_USES.items():
            for run in range(-1, WARM_ROUNDS):
                arguments = job.format(file=file, seed=FIRST_SEED + run).split()
                elapsed = wall_time([*MDPKIT, "solve", *arguments], folder)
                if run >= 0:  # The first has compiled.
                    yield {"job": name, "s": elapsed}


def default_stops() -> Iterator[dict]:
    mdpkit.solve(mdpkit.load("MDG-a_1"), time_limit=3)  # Loads the kernels.
    for family in ("MDG-a", "MDG-b"):
        for number, name in enumerate(names(family)):
            problem = mdpkit.load(name)
            result = mdpkit.solve(problem, seed=FIRST_SEED)
            row = {"set": family, "instance": name, "s": result.seconds}
            row["reached"] = reference(problem).is_reached_by(result.objective)
            if number % FULL_EVERY == 0:
                full = mdpkit.solve(problem, time_limit=10, seed=FIRST_SEED)
                row |= {"gap %": 100 * result.gap, "gap after 10 s, %": 100 * full.gap}
            yield row


def section() -> list[str]:
    first = saved("first-uses", first_uses()).groupby("job", sort=False).median()
    warm = saved("warm-uses", warm_uses()).groupby("job", sort=False).mean()
    columns = {"runs": ("s", "size"), "mean s": ("s", "mean"), "reached": ("reached", "sum")}
    columns |= {gap: (gap, "mean") for gap in ("gap %", "gap after 10 s, %")}
    stops = saved("default-stops", default_stops()).groupby("set").agg(**columns)
    return [
        "Nothing else was running.",
        "## First use",
        "The wall time of a whole process for each of the README's examples: first with an empty "
        f"cache, and then once more. Each figure is the median of {FIRST_ROUNDS} runs, but that of "
        "`mdpkit compile` is from one.",
        table(first.round(2).reset_index()),
        "## Once compiled",
        f"The mean wall time of a whole `mdpkit solve`, over {WARM_ROUNDS} runs. On MDG-a_21, each "
        "run has another seed.",
        table(warm.round(2).reset_index()),
        "## With no limit given",
        "The seconds of `solve`, with one seed, and how many runs reached the best known value. "
        f"The gaps are the means on every {FULL_EVERY}th instance, which also ran with "
        "`time_limit=10`. Stopping early leaves a weaker bound.",
        table(stops.round(2).reset_index()),
    ]
