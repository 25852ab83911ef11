"""The errors that end a command."""


class CommandError(Exception):
    """The job cannot be done. The command exits with 2, and shows this message with no traceback."""
