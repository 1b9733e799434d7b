"""Running a campaign's jobs here or on a Dask cluster, each in a worker process under a deadline.

So a run that crashes or hangs costs only itself. Only the caller's process sees the store.
"""

import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import Any

import cloudpickle
import joblib

from mdpkit._support import workers
from mdpkit._support.arguments import whole_number
from mdpkit.benchmark.jobs import attempt as attempt_job
from mdpkit.benchmark.jobs import prepare
from mdpkit.errors import InputError

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Payload:
    """The data that many jobs share. It travels once to each process that needs it."""

    content: bytes
    key: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class Job:
    """A call of a function in `jobs`. Each of its steps may take `timeout` seconds."""

    function: str
    arguments: tuple
    timeout: float
    threads: int = 1


@dataclass(frozen=True)
class Outcome:
    """What a job reported, and why it ended early if it did."""

    reports: list[dict[str, Any]]
    failure: str | None = None
    timed_out: bool = False


Finish = Callable[[Outcome], None]
Work = Iterable[tuple[Payload, Job, Finish]]


def pickled(thing: object, name: str) -> bytes:
    try:
        return cloudpickle.dumps(thing, protocol=5)
    except Exception as error:  # Any class can raise anything as it is pickled.
        raise InputError(f"{name} cannot be sent to another process: {error}") from None


@contextmanager
def runner(jobs: int, scheduler: str | None, threads: int = 1) -> Iterator[Callable[[Work], None]]:
    """Gives a function that runs work, and calls each job's `Finish` on the caller's thread."""
    if scheduler is not None:
        with _connected(scheduler) as client:
            yield lambda work: _run_on_cluster(work, client)
        return
    cores = joblib.cpu_count()
    if threads > cores:
        raise InputError(f"--threads is {threads}, but this machine has {cores} cores")
    room = cores // threads
    if jobs != -1 and whole_number("--jobs", jobs, 1) > room:
        warnings.warn(
            f"running {room} jobs at once and not {jobs}, to fit {cores} cores", stacklevel=2
        )
    try:
        yield lambda work: _run_here(work, room if jobs == -1 else min(jobs, room))
    finally:
        workers.end_idle(prepare)


def _run_here(work: Work, jobs: int) -> None:
    cancelled = threading.Event()

    def attempt(payload: Payload, job: Job, finish: Finish) -> tuple[Finish, Outcome]:
        return finish, _execute(payload, job, cancelled)

    # Threads suffice: each only waits on its worker process.
    pool = joblib.Parallel(
        jobs, "threading", "generator_unordered", batch_size=1, pre_dispatch="n_jobs"
    )
    try:
        for finish, outcome in pool(joblib.delayed(attempt)(*item) for item in work):
            finish(outcome)
    finally:
        cancelled.set()


def _execute(payload: Payload, job: Job, cancelled: threading.Event) -> Outcome:
    reports: list[dict[str, Any]] = []
    deadline = float("inf")

    def check() -> None:
        if time.monotonic() > deadline or cancelled.is_set():
            raise TimeoutError

    try:
        with workers.borrowed(prepare, job.threads) as worker:
            content, worker.holds = (
                None if worker.holds == payload.key else payload.content,
                payload.key,
            )
            failure = None
            for kind, message in worker.run(
                partial(
                    attempt_job, payload=content, function=job.function, arguments=job.arguments
                ),
                check,
            ):
                if kind == "step":  # With the seconds that it may take beyond the timeout.
                    deadline = time.monotonic() + job.timeout + message
                elif kind == "report":
                    reports.append(message)
                else:
                    failure = message
            return Outcome(reports, failure)
    except TimeoutError:
        return Outcome(reports, f"still running after {job.timeout:g} s, and ended", timed_out=True)
    except workers.WorkerDied as error:
        return Outcome(reports, f"crashed: {error}")


def _connected(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'mdpkit[dask]'") from None
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None


def _run_on_cluster(work: Work, client: Any) -> None:
    from distributed import KilledWorker, as_completed

    pending, remaining = as_completed(loop=client.loop), iter(work)
    finishes: dict[str, Finish] = {}
    shared: dict[str, Any] = {}

    def top_up() -> None:
        room = 2 * max(1, sum(client.nthreads().values())) - len(finishes)
        for payload, job, finish in islice(remaining, max(0, room)):
            if payload.key not in shared:
                shared.clear()
                # As a task and not scattered data, it outlives the loss of a worker.
                with warnings.catch_warnings(action="ignore", category=UserWarning):
                    shared[payload.key] = client.submit(
                        Payload, payload.content, payload.key, pure=False
                    )
            future = client.submit(_execute_on_cluster, shared[payload.key], job, pure=False)
            finishes[future.key] = finish
            pending.add(future)

    if not client.nthreads():
        warnings.warn("the scheduler has no workers yet; waiting for one", stacklevel=2)
    top_up()
    for future in pending:
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = Outcome([], "crashed: each Dask worker that tried it died")
        except (CancelledError, OSError):
            raise InputError("the Dask scheduler is gone; the same command resumes") from None
        finishes.pop(future.key)(outcome)
        top_up()


def _execute_on_cluster(payload: Payload, job: Job) -> Outcome:
    with _room(job.threads):
        return _execute(payload, job, threading.Event())


@cache
def _room(threads: int) -> threading.Semaphore:
    return threading.Semaphore(max(1, joblib.cpu_count() // threads))
