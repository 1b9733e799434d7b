"""Choosing where a campaign's tasks run, and running them on this machine."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import joblib

from mdpkit._support.arguments import whole_number
from mdpkit._support.warning import warn
from mdpkit.benchmark.execution import cluster
from mdpkit.benchmark.execution.supervision import end_idle_workers, supervise
from mdpkit.benchmark.execution.tasks import Outcome, Runner, Task
from mdpkit.errors import InputError


@contextmanager
def open_runner(jobs: int, scheduler: str | None, threads: int = 1) -> Iterator[Runner]:
    """Yield a function that runs tasks: on `scheduler`'s cluster, or else `jobs` at a time here."""
    if scheduler is not None:
        with cluster.connect(scheduler) as client:
            yield partial(cluster.run_tasks, client=client)
        return
    try:
        yield partial(_run_tasks, jobs=_jobs_that_fit(jobs, threads))
    finally:
        end_idle_workers()


def _jobs_that_fit(jobs: int, threads: int) -> int:
    cores = joblib.cpu_count()
    if threads > cores:
        raise InputError(f"--threads is {threads}, but this machine has {cores} cores")
    room = cores // threads
    if jobs == -1:
        return room
    if whole_number("--jobs", jobs, 1) > room:
        warn(f"running {room} jobs at once and not {jobs}, to fit {cores} cores", UserWarning)
    return min(jobs, room)


def _run_tasks(tasks: Iterable[Task], jobs: int) -> None:
    cancelled = threading.Event()

    def run(task: Task) -> tuple[Task, Outcome]:
        return task, supervise(task.data, task.job, cancelled)

    # Threads suffice: each only waits on its worker process.
    pool = joblib.Parallel(
        n_jobs=jobs,
        backend="threading",
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch="n_jobs",
    )
    finished = pool(joblib.delayed(run)(task) for task in tasks)
    try:
        for task, outcome in finished:
            task.finish(outcome)
    finally:
        cancelled.set()
        with warnings.catch_warnings(action="ignore"):  # joblib counts the tasks left undone.
            finished.close()
