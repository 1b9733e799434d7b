"""Worker processes, for code that may overrun, crash, or swallow Ctrl-C. A process can be ended.

A job is a function of `emit` and its arguments; what it emits reaches the caller as messages. A
worker that finishes its job is kept for the next, and every worker ends when its parent does.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from queue import Empty, SimpleQueue
from typing import Any

Emit = Callable[[str, Any], None]
_POLL_SECONDS = 0.02
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
)
_idle: dict[tuple[str, int], list["Worker"]] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


class WorkerDied(RuntimeError):
    """The process ended in the middle of a job."""


class Worker:
    """A Python process that has imported `module`, and whose libraries use `threads` threads."""

    def __init__(self, module: str, threads: int) -> None:
        self.is_busy = True
        self.holds: object = None  # For the caller to note what the process has been sent.
        self._module = module
        self._inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        lifeline, held = os.pipe()
        weakref.finalize(self, os.close, held)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": path} | dict.fromkeys(_THREAD_VARIABLES, str(threads)),
            # Out of reach of the terminal's Ctrl-C, and in one group with its own children.
            process_group=None if sys.platform == "win32" else 0,
            pass_fds=[lifeline] if sys.platform == "linux" else [],
        )
        _kill_on_hangup(lifeline, self._process.pid)
        os.close(lifeline)
        threading.Thread(target=self._listen, daemon=True).start()
        for _ in self._messages(lambda: None):
            pass

    def run(
        self, job: str, arguments: tuple, check: Callable[[], None]
    ) -> Iterator[tuple[str, Any]]:
        """Run the module's function `job`. `check` is called often, and may raise to give up."""
        assert self._process.stdin is not None
        self.is_busy = True
        with suppress(BrokenPipeError):  # The listener reports the death.
            pickle.dump((f"{self._module}:{job}", arguments), self._process.stdin, protocol=5)
            self._process.stdin.flush()
        return self._messages(check)

    def end(self) -> None:
        _kill_group(self._process.pid)
        self._process.wait()

    def _messages(self, check: Callable[[], None]) -> Iterator[tuple[str, Any]]:
        while True:
            try:
                kind, content = self._inbox.get(timeout=_POLL_SECONDS)
            except Empty:
                check()
                continue
            if kind == "done":
                self.is_busy = False
                return
            if kind == "died":
                raise WorkerDied(f"the process died with exit code {content}")
            yield kind, content
            check()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._process.stdout as replies:
            while True:
                self._inbox.put(pickle.load(replies))
        self._inbox.put(("died", self._process.wait()))


@contextmanager
def borrowed(module: str, threads: int) -> Iterator[Worker]:
    """An idle worker or a new one. It is ended if it is left in the middle of a job."""
    idle = _idle.setdefault((module, threads), [])
    try:
        while (worker := idle.pop())._process.poll() is not None:
            pass  # Something ended it while it waited.
    except IndexError:
        worker = Worker(module, threads)
    try:
        yield worker
    finally:
        if worker.is_busy:
            worker.end()
        else:
            idle.append(worker)


def end_idle(module: str) -> None:
    """Free what the module's workers hold, such as data and the user's imported code."""
    for key in [key for key in _idle if key[0] == module]:
        for worker in _idle.pop(key):
            worker.end()


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _kill_on_hangup(pipe: int, leader: int) -> None:
    """Have Linux end the group when the pipe's writer is gone. A worker's own thread cannot, while
    native code such as SCIP holds the interpreter's lock."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(pipe, fcntl.F_SETOWN, -leader)
        fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _serve(module: str) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # What a job prints or reads must not touch the messages.
        os.dup2(nothing, stream)
    jobs: SimpleQueue = SimpleQueue()
    lock = threading.Lock()

    def listen() -> None:
        try:
            while True:
                jobs.put(pickle.load(requests))
        finally:
            _kill_group(os.getpid())

    def emit(kind: str, content: Any) -> None:
        with lock, suppress(BrokenPipeError):
            replies.write(pickle.dumps((kind, content)))
            replies.flush()

    resolve_name(module)
    threading.Thread(target=listen, daemon=True).start()
    while True:
        emit("done", None)
        job, arguments = jobs.get()
        resolve_name(job)(emit, *arguments)


if __name__ == "__main__":
    _serve(sys.argv[1])
