"""Running one job in a worker process, so that a crash or a hang costs only that job."""

import math
import threading
import time
from functools import partial
from typing import Any

from mdpkit._support import workers
from mdpkit.benchmark.execution.steps import Deadline
from mdpkit.benchmark.execution.tasks import Job, Outcome, SharedData
from mdpkit.benchmark.execution.worker import Failure, attempt, prepare, receive


def supervise(data: SharedData, job: Job, cancelled: threading.Event) -> Outcome:
    """Run `job` until it ends, passes its deadline, or is cancelled."""
    results: list[Any] = []
    failure = None
    deadline = math.inf

    def check() -> None:
        if time.monotonic() > deadline or cancelled.is_set():
            raise TimeoutError

    try:
        with workers.borrowed(prepare, job.threads) as worker:
            if worker.holds != data.key:
                worker.holds = None
                list(worker.run(partial(receive, data.content), check))
                worker.holds = data.key
            for message in worker.run(partial(attempt, job), check):
                match message:
                    case Deadline(extra_seconds):
                        deadline = time.monotonic() + job.timeout + extra_seconds
                    case Failure(reason):
                        failure = reason
                    case _:
                        results.append(message)
    except TimeoutError:
        return Outcome(results, f"still running after {job.timeout:g} s, and ended", timed_out=True)
    except workers.WorkerDied as error:
        failure = f"crashed: {error}"
    except workers.JobFailed as error:
        failure = str(error)
    return Outcome(results, failure)


def end_idle_workers() -> None:
    """Free the data and the user's code that this machine's workers hold."""
    workers.end_idle(prepare)
