"""An outside program as a solver."""

import math
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

import psutil

from mdpkit.errors import InputError, SolverError
from mdpkit.io import write
from mdpkit.io.solutions import parse_indices
from mdpkit.model.problem import Problem
from mdpkit.model.run import Run, Solver
from mdpkit.solvers.solve import as_solver

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FIELDS = ("instance", "n", "m", "time_limit", "max_iterations", "seed", "threads")
_NO_LIMIT = 10**6
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Command:
    """Runs a program, without a shell, on the problem written in the MDPLIB layout.

    The program prints m indices. It may print each better set as a line of its own, and lines of
    text are ignored. It is ended once it overruns the time limit by a second or by 10%,
    whichever is more.

    Parameters
    ----------
    template : its command line, with any of {instance}, {n}, {m}, {time_limit}, {max_iterations},
        {seed} and {threads}. A limit that is not set is given as 1000000.
    one_based : whether its indices start at 1.
    """

    template: str
    one_based: bool = False

    def __post_init__(self) -> None:
        try:
            words = shlex.split(self.template)
        except ValueError as error:
            raise InputError(f"cannot read the command {self.template!r}: {error}") from None
        if not words or shutil.which(words[0]) is None:
            raise InputError(
                f"the command {self.template!r} names no program that can be run; "
                "one in this folder is written ./name, and must be executable"
            )
        if unknown := set(_PLACEHOLDER.findall(self.template)) - set(_FIELDS):
            raise InputError(
                f"the command has {{{unknown.pop()}}}; choose from {', '.join(_FIELDS)}"
            )

    def solve(self, problem: Problem, run: Run) -> None:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
            path = Path(folder, "instance.txt")
            with run.off_the_clock():
                write(problem, path)
            loose: list[int] = []
            with _started(self._arguments(problem, path, run), errors) as process:
                for line in _lines(process, run):
                    with suppress(InputError):
                        indices = [index - self.one_based for index in parse_indices(line)]
                        if len(indices) == problem.m:
                            run.submit(indices)
                        loose += indices
                code = process.poll()
            if code:
                errors.seek(0)
                last_words = errors.read().decode(errors="replace").strip().splitlines()[-1:]
                raise SolverError(": ".join([f"the program exited with code {code}", *last_words]))
        if run.best is None and code is None:
            raise SolverError("the program overran its time limit without an answer, and was ended")
        if run.best is None:
            run.submit(loose)

    def _files(self) -> list[str]:
        """The files that the command line names, such as the program or its script."""
        words = shlex.split(self.template)
        return [word for word in words if os.path.isfile(word) and os.access(word, os.R_OK)]

    def _arguments(self, problem: Problem, path: Path, run: Run) -> list[str]:
        seconds, iterations = min(run.budget.seconds, _NO_LIMIT), run.iterations_left
        iterations = _NO_LIMIT if iterations == math.inf else iterations
        values = (path, problem.n, problem.m, f"{seconds:.10g}", iterations, run.seed, run.threads)
        fields = dict(zip(_FIELDS, map(str, values), strict=True))
        return [
            _PLACEHOLDER.sub(lambda m: fields[m[1]], word) for word in shlex.split(self.template)
        ]


def solver_or_program(spec: str | Solver) -> Solver:
    """As `solve` takes it, or `command:TEMPLATE`, or `command1:TEMPLATE` for indices from 1."""
    kind, _, template = spec.partition(":") if isinstance(spec, str) else ("", "", "")
    is_program = kind in ("command", "command1")
    return Command(template, one_based=kind == "command1") if is_program else as_solver(spec)


@contextmanager
def _started(arguments: list[str], errors: IO[bytes]) -> Iterator[psutil.Popen]:
    process = psutil.Popen(
        arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
    )
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


def _lines(process: psutil.Popen, run: Run) -> Iterator[str]:
    """The program's output, until it exits, reaches the target, or overruns."""
    deadline = time.monotonic() + max(run.seconds_left + 1, 1.1 * run.seconds_left)
    lines: SimpleQueue[bytes] = SimpleQueue()

    def read() -> None:
        with process.stdout as output:
            for line in output:
                lines.put(line)
        process.wait()
        lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    while time.monotonic() < deadline and not (run.should_stop() and run.stop_reason == "target"):
        with suppress(Empty):
            if not (line := lines.get(timeout=_POLL_SECONDS)):
                return
            yield line.decode(errors="replace")
