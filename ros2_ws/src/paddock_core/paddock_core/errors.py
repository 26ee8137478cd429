"""The error that a user's own input causes."""


class InputError(ValueError):
    """Bad input. The message names the place and the cause, and is shown without a traceback."""
