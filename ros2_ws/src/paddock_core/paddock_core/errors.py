"""The error that a user's own input causes."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the place and the cause, and is shown without a traceback."""


@contextmanager
def naming(place: object, *others: type[Exception]) -> Iterator[None]:
    """Puts `place`, such as a file, once before the message of an InputError from within.

    An error of one of the `others` kinds becomes an InputError in the same way.
    """
    kinds: tuple[type[Exception], ...] = InputError, *others
    try:
        yield
    except kinds as error:
        raise InputError(f"{place}: {str(error).removeprefix(f'{place}: ')}") from error


@contextmanager
def os_errors_as(failure: str) -> Iterator[None]:
    """Makes an OSError an InputError that says `failure`, then the cause without its number."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{failure}: {error.strerror}") from error
