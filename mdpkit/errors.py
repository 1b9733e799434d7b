"""The errors and warnings that mdpkit raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the place, the cause and, where there is one, the remedy."""


class SolverError(RuntimeError):
    """A solver broke its contract: it gave no set, an infeasible set, or an impossible bound."""


class InfeasibleError(ValueError):
    """No set keeps all the constraints. The message names those that are in conflict."""


class NoSolutionError(RuntimeError):
    """The solver stopped before it found a set that keeps the constraints. One may still exist."""


class DataWarning(UserWarning):
    """The answer is right for the data as given, but the data may not be what was meant."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, such as a file's name, in front of the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
