"""Writing to the terminal."""

import io
import os
import select
import sys
from typing import Any, TextIO

from webhook.core.base.text import printable
from webhook.errors import CommandError


class UsageError(CommandError):
    """The arguments, or what they name, are at fault."""


class _Outlet(io.RawIOBase):
    """A file that waits for its reader, even where the parent process left it non-blocking."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def write(self, data: Any) -> int:
        while (written := self._file.write(data)) is None:
            select.select([], [self._file], [])
        return int(written)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self._file.fileno())

    def isatty(self) -> bool:
        return bool(self._file.isatty())


def unabridged(stream: TextIO) -> TextIO:
    """The stream, made to write everything or raise. Under PYTHONUNBUFFERED, Python drops the rest of a short write."""
    outlet = _Outlet(getattr(stream.buffer, "raw", stream.buffer))
    return io.TextIOWrapper(io.BufferedWriter(outlet), stream.encoding, stream.errors, line_buffering=True)


def give_up_output() -> None:
    """After a failed write. Python would try the rest once more at exit, and change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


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
