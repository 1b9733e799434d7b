"""An outside program as a solver."""

import json
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, ClassVar

import numpy as np
import psutil

from mdpkit._support.memory import check_dense
from mdpkit.benchmark.reading_time import ReadingTime
from mdpkit.errors import InputError, SolverError
from mdpkit.io import files
from mdpkit.io.instances.writer import write, write_edges, write_pairs
from mdpkit.io.solutions import parse_indices
from mdpkit.model.features import Feature
from mdpkit.model.groups.grouping import GROUP_CRITERIA, Grouping
from mdpkit.model.problem import Problem, assemble
from mdpkit.model.run import Run, Solver
from mdpkit.solvers.choosing import as_solver

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FIELDS = (
    *("instance", "edges", "n", "m", "objective", "scores", "constraints"),
    *("time_limit", "max_iterations", "seed", "threads"),
)
# The field that tells a program of each feature. Any other is a constraint.
_FIELD_FOR_FEATURE = {
    Feature.EXCLUDE: None,  # `solve` removes those items.
    Feature.INCLUDE: "scores",  # `solve` turns their distances into scores.
    Feature.SCORES: "scores",
    Feature.MAX_MIN: "objective",
    Feature.OTHER_OBJECTIVE: "objective",
}
_PREFIXES = ("command:", "command1:")
_NO_LIMIT = 10**6
_POLL_SECONDS = 0.01
_INSTANCE_FILE = "instance.txt"


@dataclass(frozen=True)
class Command:
    """A solver that runs a program, without a shell, on the distances in the MDPLIB layout.

    The program prints m indices. It may print each better set as a line of its own, and lines of
    text are ignored. It is ended once it overruns the time limit by a second or by 10%,
    whichever is more. That limit, and a campaign's times, count from when it has read the instance:
    from its last read of the file, or from a line `ready` that it flushes before its first set.

    For a Grouping under max-sum without rules, the file is in MDGPLIB's layout, and the program prints
    the group of each of the n items.

    Parameters
    ----------
    template : str
        Its command line, with any of {instance}, {n}, {m}, {time_limit}, {max_iterations}, {seed}
        and {threads}. A limit that is not set is given as 1000000. The program gets a max-min
        problem only if the line has {objective}, and scores or constraints only if it has {scores}
        or {constraints}; docs/campaigns.md describes those two files. {edges} in place of
        {instance} is a file in the QSC layout, which lists only the distances that are not 0.
    one_based : bool
        Whether the indices that it prints start at 1.
    """

    template: str
    one_based: bool = False
    to_support_more: ClassVar[str] = "add {objective}, {scores} or {constraints} to its command"
    reading: ReadingTime = field(default_factory=ReadingTime, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        words = split_command(self.template)
        if not words or shutil.which(words[0]) is None:
            raise InputError(
                f"the command {self.template!r} names no program that can be run; "
                "one in this folder is written ./name, and must be executable"
            )
        if unknown := self._fields - set(_FIELDS):
            raise InputError(
                f"the command has {{{min(unknown)}}}; choose from {', '.join(_FIELDS)}"
            )
        if {"instance", "edges"} <= self._fields:
            raise InputError("the command has both {instance} and {edges}; keep one")

    def supports(self, problem: Problem) -> bool:
        """Whether the command line tells the program of every part of `problem`.

        Parameters
        ----------
        problem : Problem

        Returns
        -------
        bool
        """
        if problem.criterion in GROUP_CRITERIA:
            is_plain = problem.criterion == "max-sum groups" and not problem.features
            return is_plain and not self._fields & {"edges", "scores", "constraints"}
        if problem.criterion != "max-sum" and Feature.INCLUDE in problem.features:
            return False  # Included items cap a minimum, which no file here can say.
        needed = {_FIELD_FOR_FEATURE.get(feature, "constraints") for feature in problem.features}
        return needed - {None} <= self._fields

    def solve(self, problem: Problem, run: Run) -> None:
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
            with run.off_the_clock():
                arguments = self._arguments(problem, run, Path(folder))
            self.reading.start(Path(folder, _INSTANCE_FILE))
            with _started(arguments, errors) as process:
                all_indices = self._submit_lines(_lines(process, run, self.reading), problem, run)
                exit_code = process.poll()
            if exit_code:
                errors.seek(0)
                last_line = errors.read().decode(errors="replace").strip().splitlines()[-1:]
                raise SolverError(
                    ": ".join([f"the program exited with code {exit_code}", *last_line])
                )
        if run.best is not None or (not all_indices and problem.features and problem.rules):
            return  # Under constraints, a program may well find no set.
        if exit_code is None:
            raise SolverError("the program overran its time limit without an answer, and was ended")
        run.submit(all_indices)

    @property
    def _fields(self) -> set[str]:
        return set(_PLACEHOLDER.findall(self.template))

    def _arguments(self, problem: Problem, run: Run, folder: Path) -> list[str]:
        """The command line, after writing the files that it names."""
        iterations = run.iterations_left
        values: dict[str, Any] = {
            "instance": folder / _INSTANCE_FILE,
            "edges": folder / _INSTANCE_FILE,
            "n": problem.n,
            "m": problem.m or 0,
            "objective": problem.criterion,
            "scores": folder / "scores.txt",
            "constraints": folder / "constraints.json",
            "time_limit": f"{min(run.budget.seconds, _NO_LIMIT):.10g}",
            "max_iterations": _NO_LIMIT if iterations == math.inf else iterations,
            "seed": run.seed,
            "threads": run.threads,
        }
        if "edges" not in self._fields and problem.oracle.is_sparse:
            check_dense(problem.n, 0, "give the program {edges} in place of {instance}")
        try:
            self._write_files(problem, values)
        except InputError as error:  # Such as a full disk, which is no refusal by the program.
            raise SolverError(str(error)) from None
        return [
            _PLACEHOLDER.sub(lambda match: str(values[match[1]]), word)
            for word in split_command(self.template)
        ]

    def _write_files(self, problem: Problem | Grouping, values: dict[str, Any]) -> None:
        if isinstance(problem, Grouping):
            return write(problem, values["instance"])
        write_instance = write_edges if "edges" in self._fields else write_pairs
        write_instance(assemble(problem.oracle, values["m"]), values["instance"])
        with files.writing(values["scores"]) as stream:
            stream.writelines(f"{score!r}\n" for score in problem.scores.tolist())
        with files.writing(values["constraints"]) as stream:
            json.dump(_constraints(problem), stream)

    def _submit_lines(self, lines: Iterator[str], problem: Problem, run: Run) -> list[int]:
        """Submit each line that is a whole set. Returns all indices, in case no line is."""
        all_indices: list[int] = []
        size = problem.n if problem.criterion in GROUP_CRITERIA else problem.m
        for line in lines:
            with suppress(InputError):
                indices = [index - self.one_based for index in parse_indices(line)]
                if len(indices) == size or (size is None and len(indices) > 1):
                    self.reading.stop()
                    run.submit(indices)
                all_indices += indices
        return all_indices


def is_command(spec: str) -> bool:
    """Whether a solver's text stands for an outside program."""
    return spec.startswith(_PREFIXES)


def solver_or_program(spec: str | Solver) -> Solver:
    """As `solve` takes it, or `command:TEMPLATE`, or `command1:TEMPLATE` for indices from 1."""
    if isinstance(spec, str) and is_command(spec):
        prefix, _, template = spec.partition(":")
        return Command(template, one_based=prefix == "command1")
    return as_solver(spec)


def split_command(template: str) -> list[str]:
    """The words of a command line. On Windows a backslash is part of a path, and no escape."""
    lexer = shlex.shlex(template, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise InputError(f"cannot read the command {template!r}: {error}") from None


def named_files(command: Command) -> list[str]:
    """The files that the command line names, such as the program or its script."""
    words = split_command(command.template)
    return [word for word in words if os.path.isfile(word) and os.access(word, os.R_OK)]


def _constraints(problem: Problem) -> dict[str, Any]:
    def finite(limit: float) -> float | None:
        return float(limit) if np.isfinite(limit) else None

    rules = problem.rules
    rows = []
    for row in range(rules.row_count):
        weights = rules.matrix[[row]].toarray().ravel()
        rows.append(
            {
                "name": rules.names[row],
                "items": np.flatnonzero(weights).tolist(),
                "weights": weights[weights != 0].tolist(),
                "at_least": finite(rules.lower[row]),
                "at_most": finite(rules.upper[row]),
            }
        )
    return {
        "sizes": [problem.sizes[0], problem.sizes[-1]],
        "rows": rows,
        "separation": finite(rules.separation),
        "distinct": bool(rules.distinct),
    }


@contextmanager
def _started(arguments: list[str], errors: IO[bytes]) -> Iterator[psutil.Popen]:
    """The running program. It and its children end with the block."""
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


def _lines(process: psutil.Popen, run: Run, reading: ReadingTime) -> Iterator[str]:
    """The program's output, until it exits, reaches the target, or overruns."""
    deadline = time.monotonic() + max(run.seconds_left + 1, 1.1 * run.seconds_left)
    batches: SimpleQueue[list[str] | None] = SimpleQueue()  # The lines that came together.

    def read() -> None:
        with process.stdout as output:
            unfinished = b""
            while chunk := output.read1():
                finished, _, unfinished = (unfinished + chunk).rpartition(b"\n")
                batches.put(finished.decode(errors="replace").split("\n"))
            batches.put([unfinished.decode(errors="replace")])
        process.wait()
        batches.put(None)

    threading.Thread(target=read, daemon=True).start()
    while time.monotonic() < deadline + (reading.seconds or 0):
        if run.should_stop() and run.stop_reason in ("target", "gap", "patience"):
            return
        lines: list[str] | None = []
        with suppress(Empty):
            lines = batches.get(timeout=_POLL_SECONDS)
        reading.look()
        if lines is None:
            return
        yield from lines
        # A `ready` that comes together with later output has waited in the program's buffer.
        if lines and lines[-1].strip() == "ready" and run.best is None:
            reading.stop(until_now=True)
