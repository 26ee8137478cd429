"""The error that a user's own input causes."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the place and the cause, and is shown without a traceback."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts `place`, such as a file, before the message of an InputError from within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
