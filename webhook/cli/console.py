"""Writing to the terminal."""

import os
import sys
from typing import TextIO

from webhook.core.base.text import printable


class UsageError(Exception):
    """The job cannot be done: exit 2, with this message."""


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def write(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    stream.write(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding))


def progress(line: str) -> None:
    """Each call replaces the last; an empty line clears it."""
    if sys.stderr.isatty():
        write(f"\r\x1b[K{line}", sys.stderr)
        sys.stderr.flush()


def complain(message: str) -> None:
    progress("")
    write(f"gangcheck: {printable(message)}\n", sys.stderr)
