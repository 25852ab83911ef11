"""Finding and reading files."""

import json
import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from webhook.core.base import bounds
from webhook.report.results import Position, Unchecked

STDIN = "-"
_BINARY = getattr(os, "O_BINARY", 0)
_EXCERPT_CHARACTERS = 160
_EXTENSIONS = (".yaml", ".yml", ".json")
_NOT_SEARCHED = frozenset((".git", ".hg", ".svn", ".terraform", ".tox", ".venv", "node_modules"))


def _label(name: str) -> str:
    return "<stdin>" if name == STDIN else name


class Source:
    def __init__(self, name: str, data: bytes) -> None:
        """Raises UnicodeError."""
        self.name = name
        self.data = data
        self.encoding = json.detect_encoding(data)
        self.text = data.decode(self.encoding, "surrogateescape")

    @property
    def label(self) -> str:
        return _label(self.name)

    def with_text(self, text: str) -> "Source":
        if self.encoding in ("utf-16", "utf-32"):
            # Those two codecs would write this machine's byte order, not the file's.
            order = "le" if self.data.startswith(b"\xff") else "be"
            return Source(self.name, f"\ufeff{text}".encode(f"{self.encoding}-{order}"))
        return Source(self.name, text.encode(self.encoding, "surrogateescape"))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self.text))]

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


def _read_bytes(descriptor: int) -> bytes | None:
    """None past the limit. File objects would double the cost of the small files that most are."""
    chunks, size = [], 0
    while chunk := os.read(descriptor, 65536):
        chunks.append(chunk)
        size += len(chunk)
        if size > bounds.FILE_BYTES:
            return None
    return b"".join(chunks)


def read(name: str) -> Source | Unchecked:
    label = _label(name)
    try:
        descriptor = os.dup(0) if name == STDIN else os.open(name, os.O_RDONLY | _BINARY)
        try:
            data = _read_bytes(descriptor)
        finally:
            os.close(descriptor)
        if data is None:
            return Unchecked(label, f"it is over the limit of {bounds.FILE_BYTES >> 20} MiB; split it, or exclude it")
        return Source(name, data)
    except OSError as error:
        return Unchecked(label, error.strerror or str(error))
    except UnicodeError:
        return Unchecked(label, "it is not text in UTF-8 or UTF-16")


def discover(paths: Iterable[str], is_excluded: Callable[[str], bool]) -> Iterator[str | Unchecked]:
    """Each file once: those named, whatever their extension, and the manifests in each folder."""
    seen: set[str] = set()
    for path in paths:
        if path == STDIN or not is_excluded(path):
            yield from _visit(
                path,
                path if path == STDIN else os.path.realpath(path),
                os.path.isdir(path),
                seen,
                is_excluded,
            )


def _visit(
    path: str, real: str, is_folder: bool, seen: set[str], is_excluded: Callable[[str], bool]
) -> Iterator[str | Unchecked]:
    if real in seen:
        return
    seen.add(real)
    if not is_folder:
        yield path
        return
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError as error:
        yield Unchecked(path, error.strerror or str(error))
        return
    for entry in entries:
        is_link = entry.is_symlink()
        # os.path, unlike the entry, answers False for a link that loops.
        is_folder = os.path.isdir(entry) if is_link else entry.is_dir()
        is_file = os.path.isfile(entry) if is_link else entry.is_file()
        wanted = entry.name not in _NOT_SEARCHED if is_folder else is_file and entry.name.lower().endswith(_EXTENSIONS)
        if wanted and not is_excluded(entry.path):
            target = os.path.realpath(entry) if is_link else f"{real}{os.sep}{entry.name}"
            yield from _visit(entry.path.removeprefix(f".{os.sep}"), target, is_folder, seen, is_excluded)
