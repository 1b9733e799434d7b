"""The errors that mdpkit raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the place, the cause and, where there is one, the remedy."""


class SolverError(RuntimeError):
    """A solver broke its contract: it gave no set, an infeasible set, or an impossible bound."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, such as a file's name, in front of the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
