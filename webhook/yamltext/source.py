"""A file's bytes, its text, and places in it."""

import json
import os
import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from webhook.core.base import bounds

STDIN = "-"
STDIN_LABEL = "<stdin>"
_EXCERPT_CHARACTERS = 160
_PIECE_BYTES = 64 * 1024


class ReadError(Exception):
    """The message is the cause, without the file's name."""


class Position(NamedTuple):
    line: int
    column: int
    width: int  # of the offending text on that line
    excerpt: str
    excerpt_column: int  # from 0


def label_of(name: str) -> str:
    return STDIN_LABEL if name == STDIN else name


class Source:
    def __init__(self, name: str, data: bytes | bytearray) -> None:
        """Raises UnicodeError."""
        self.name = name
        self.encoding = json.detect_encoding(data)
        self._is_little_endian = data.startswith(b"\xff")
        # Invalid bytes, such as a comment in cp1252, are kept for writing back. Only the UTF-8 codec can do that.
        self.text = data.decode(self.encoding, "surrogateescape" if "utf-8" in self.encoding else "strict")

    @property
    def label(self) -> str:
        return label_of(self.name)

    @property
    def data(self) -> bytes:
        return self._encoded(self.text)

    def with_text(self, text: str) -> "Source":
        return Source(self.name, self._encoded(text))

    def _encoded(self, text: str) -> bytes:
        if self.encoding in ("utf-16", "utf-32"):
            # Those two codecs would write this machine's byte order, not the file's.
            return f"\ufeff{text}".encode(f"{self.encoding}-{'le' if self._is_little_endian else 'be'}")
        return text.encode(self.encoding, "surrogateescape")

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        return array("I", chain([0], map(re.Match.end, re.finditer(r"\r\n?|\n", self.text))))

    def line_and_column(self, offset: int) -> tuple[int, int]:
        """Line and column, from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def position(self, stretch: range) -> Position:
        line, column = self.line_and_column(stretch.start)
        start, end = self._line_starts[line - 1], (self._line_starts[line : line + 1] or [len(self.text)])[0]
        if end - start > _EXCERPT_CHARACTERS:
            start = max(start, stretch.start - _EXCERPT_CHARACTERS // 2)
        excerpt = self.text[start : min(end, start + _EXCERPT_CHARACTERS)].rstrip()
        width = max(min(stretch.stop, start + len(excerpt)) - stretch.start, 1)
        return Position(line, column, width, excerpt, stretch.start - start)


def read(name: str) -> Source:
    """Raises ReadError."""
    try:
        data = bytearray()
        with open(0 if name == STDIN else name, "rb", buffering=0, closefd=name != STDIN) as file:
            # One read of the whole limit would map that much memory for every file.
            while piece := os.read(file.fileno(), _PIECE_BYTES):
                data += piece
                if len(data) > bounds.FILE_BYTES:
                    raise ReadError(f"it is over the limit of {bounds.FILE_BYTES >> 20} MiB; split it, or exclude it")
        return Source(name, data)
    except OSError as error:
        raise ReadError(error.strerror or str(error)) from None
    except UnicodeError:
        raise ReadError("it is not text in UTF-8 or UTF-16") from None
