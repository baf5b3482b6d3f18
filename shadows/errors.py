"""The error that bad input raises, in this package and in `spotlight`."""


class InputError(ValueError):
    """Bad input. The message is one line: the file or argument, the cause and the fix."""
