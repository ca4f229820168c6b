"""The one error that users are meant to read."""


class InputError(ValueError):
    """Something the user gave is wrong. The message is one line: the cause, then the fix."""
