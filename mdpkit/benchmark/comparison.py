"""`compare`: instances by solvers by seeds, under one budget."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from mdpkit._support.arguments import number, whole_number
from mdpkit.benchmark import naming, sources, store
from mdpkit.benchmark.program import solver_or_program
from mdpkit.benchmark.running import Job, Outcome, Payload, Work, pickled, runner
from mdpkit.errors import InputError
from mdpkit.io.files import PathLike
from mdpkit.mdplib.catalogue import reference, target_value
from mdpkit.model.budget import Budget
from mdpkit.model.problem import Problem, feasible

Progress = Callable[[str, int, int], object]
_TIMEOUT_WITHOUT_CLOCK = 3600.0
_MOST_KEPT_ITEMS = 500  # Larger instances are read again when their turn comes.
_RESULT_FIELDS = (
    *("objective", "bound", "gap", "stop_reason", "seconds", "time_to_best", "iterations"),
    *("selected", "trace"),
)


def compare(
    instances: Any,
    solvers: Any,
    out: PathLike,
    *,
    seeds: int | Iterable[int] = 1,
    m: int | None = None,
    time_limit: float | None = None,
    max_iterations: int | None = None,
    target: float | str | None = None,
    threads: int = 1,
    timeout: float | None = None,
    retry_failed: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    read_options: dict[str, Any] | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Run every solver on every instance with every seed, and return all the folder's runs.

    The same call resumes a campaign, and one with more instances, solvers or seeds extends it.

    Parameters
    ----------
    instances : files, folders, zips, MDPLIB's names or sets, or Problems; or a mapping of names to them.
    solvers : as in `mdpkit.solve`; or `label=obma:population=5`, `my_module.MySolver` or
        `command:TEMPLATE` (see `Command`); or a mapping of names to any of these.
    out : the campaign's folder.
    seeds : how many, counted from 0, or the seeds themselves.
    time_limit, max_iterations, target, threads : as in `mdpkit.solve`. `target` may be "best-known".
    timeout : the seconds after which a run counts as hung. By default one and a half times the
        time limit plus five, or an hour.
    retry_failed : run again those of these runs that failed before.
    jobs : runs at once on this machine, as far as its cores allow; -1 fills them.
    scheduler : the address of a Dask scheduler, to run on its workers instead.
    read_options : keywords for `mdpkit.read`, such as a metric.
    progress : called with the stage, the steps done and their total.
    """
    report = progress or (lambda *_: None)
    contestants = naming.named("solver", solvers, solver_or_program)
    packed = {name: pickled(solver, name) for name, solver in contestants.items()}
    seed_list = _seeds(seeds)
    seconds = Budget(
        time_limit, max_iterations, None if isinstance(target, str) else target
    ).seconds
    limits = {
        "time_limit": None if seconds == math.inf else seconds,
        "max_iterations": max_iterations,
        "threads": whole_number("threads", threads, 1),
    }
    usual_timeout = _TIMEOUT_WITHOUT_CLOCK if seconds == math.inf else 1.5 * seconds + 5
    timeout = usual_timeout if timeout is None else number("the timeout", timeout, 0)

    with runner(jobs, scheduler, threads) as run_all:
        entries = _checked(list(sources.loaders(instances, m, read_options or {})), target, report)
        members = {
            "instances": {name: about for name, (_, about, _) in entries.items()},
            "solvers": naming.identities(contestants),
        }
        retry = product(entries, contestants, seed_list) if retry_failed else ()
        settings = limits | {"target": target}
        with store.opened(Path(out), "solvers", settings, members, retry) as writer:
            wanted = [(solver, seed) for seed in seed_list for solver in contestants]
            missing = {
                name: [run for run in wanted if not writer.has(name, *run)] for name in entries
            }
            total, before = sum(map(len, missing.values())), len(writer.runs)

            def finish(problem: Problem, key: tuple, outcome: Outcome) -> None:
                writer.add(
                    dict(zip(store.KEYS["solvers"], key, strict=True)) | _record(problem, outcome)
                )
                report("running", len(writer.runs) - before, total)

            def work() -> Work:
                for name, (load, _, goal) in entries.items():
                    if not missing[name]:
                        continue
                    problem = load()
                    payload = Payload(pickled(problem, name))
                    for solver, seed in missing[name]:
                        options = limits | {"target": goal, "seed": seed}
                        job = Job("solve", (packed[solver], options), timeout, threads)
                        yield payload, job, partial(finish, problem, (name, solver, seed))

            report("running", 0, total)
            run_all(work())
    return store.load_runs(out)


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    given = seeds if isinstance(seeds, Iterable) else range(whole_number("seeds", seeds, 1))
    return list(dict.fromkeys(whole_number("a seed", seed) for seed in given))


def _checked(
    loaders: list[sources.Loader], target: float | str | None, report: Progress
) -> dict[str, tuple[sources.Loader, dict, float | None]]:
    """Read every instance before anything runs. Gives each name its loader, facts and target."""
    entries = []
    for done, load in enumerate(loaders):
        report("reading instances", done, len(loaders))
        problem = load()
        goal = target_value(
            target, problem, reference(problem) if isinstance(target, str) else None
        )
        kept = partial(lambda same: same, problem) if problem.n <= _MOST_KEPT_ITEMS else load
        entries.append(
            (problem.name or f"problem-{done + 1}", (kept, sources.description(problem), goal))
        )
    return naming.unique("instance", entries)


def _record(problem: Problem, outcome: Outcome) -> store.Record:
    """Whatever the worker says, the set is checked and scored again here."""
    failure = outcome.failure
    if failure is None:
        (result,) = outcome.reports
        try:
            objective = problem.objective(feasible(problem, result["selected"], "the solver's set"))
            return {"status": result["status"], "error": None} | result | {"objective": objective}
        except InputError as error:
            failure = str(error)
    return {"status": "failed", "error": failure} | dict.fromkeys(_RESULT_FIELDS)
