"""Running a campaign's tasks on a Dask cluster. Each Dask worker supervises its own processes."""

import threading
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from functools import cache
from itertools import islice
from typing import Any

import joblib

from mdpkit._support.warning import warn
from mdpkit.benchmark.execution.supervision import supervise
from mdpkit.benchmark.execution.tasks import Job, Outcome, SharedData, Task
from mdpkit.errors import InputError

_CONNECT_SECONDS = 10
_QUEUED_PER_THREAD = 2


def connect(scheduler: str) -> Any:
    """A Dask client for the scheduler at that address."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'mdpkit[dask]'") from None
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None


def run_tasks(tasks: Iterable[Task], client: Any) -> None:
    """Keep the cluster busy with a short queue, so that few instances are in memory at once."""
    from distributed import KilledWorker, as_completed

    remaining = iter(tasks)
    pending = as_completed(loop=client.loop)
    finishers: dict[str, Callable[[Outcome], None]] = {}
    sent_data: dict[str, Any] = {}

    def fill_queue() -> None:
        room = _QUEUED_PER_THREAD * max(1, sum(client.nthreads().values())) - len(finishers)
        for data, job, finish in islice(remaining, max(0, room)):
            if data.key not in sent_data:
                sent_data.clear()
                sent_data[data.key] = _send(data, client)
            future = client.submit(_supervise_in_turn, sent_data[data.key], job, pure=False)
            finishers[future.key] = finish
            pending.add(future)

    if not client.nthreads():
        warn("the scheduler has no workers yet; waiting for one", UserWarning)
    fill_queue()
    for future in pending:
        try:
            outcome = future.result()
        except KilledWorker:
            outcome = Outcome([], "crashed: each Dask worker that tried it died")
        except (CancelledError, OSError):
            raise InputError("the Dask scheduler is gone; the same command resumes") from None
        finishers.pop(future.key)(outcome)
        fill_queue()


def _send(data: SharedData, client: Any) -> Any:
    """As a task and not as scattered data, it outlives the loss of a worker."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of its size.
        return client.submit(SharedData, data.content, data.key, pure=False)


def _supervise_in_turn(data: SharedData, job: Job) -> Outcome:
    with _free_cores(job.threads):
        return supervise(data, job, threading.Event())


@cache
def _free_cores(threads: int) -> threading.Semaphore:
    return threading.Semaphore(max(1, joblib.cpu_count() // threads))
