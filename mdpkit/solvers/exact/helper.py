"""Outside solvers run in a helper process.

They overrun time limits, swallow Ctrl-C, and keep global state. A process can simply be ended.
One that finishes its job in time is kept for the next.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from mdpkit.errors import SolverError
from mdpkit.run import Run

Message = tuple[str, Any]
_POLL_SECONDS = 0.02
_idle: list["_Helper"] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def messages(job: str, arguments: tuple, run: Run) -> Iterator[Message]:
    """What the function `job` of `formulations.jobs` emits, until it ends or the run does."""
    with run._clock.paused():  # Starting Python and importing Pyomo is one-off work.
        try:
            helper = _idle.pop()
        except IndexError:
            helper = _Helper()
    finished = False
    try:
        helper.send((job, (*arguments, run.seconds_left)))
        while not finished:
            run._check()
            with suppress(Empty):
                kind, content = helper.inbox.get(timeout=_POLL_SECONDS)
                finished = kind == "done"
                if kind == "error":
                    raise content
                yield kind, content
    finally:
        if finished:
            _idle.append(helper)
        else:
            helper.end()


class _Helper:
    def __init__(self) -> None:
        self.inbox: SimpleQueue[Message] = SimpleQueue()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mdpkit.formulations.jobs"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Out of reach of the terminal's Ctrl-C.
        )
        threading.Thread(target=self._listen, daemon=True).start()
        kind, content = self.inbox.get()
        if kind == "error":
            raise content

    def send(self, request: tuple) -> None:
        assert self._process.stdin is not None
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()

    def end(self) -> None:
        self._process.kill()
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._process.stdout as replies:
            while True:
                self.inbox.put(pickle.load(replies))
        self.inbox.put(("error", SolverError("the outside solver's process ended unexpectedly")))
